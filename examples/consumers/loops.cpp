#include "consumers/loops.hpp"

#include <deque>

namespace weir::examples {
namespace {

using namespace std::chrono_literals;
using plain::Consumer;
using plain::Message;
using plain::Outside;
using plain::Process;

// A commit can fail whenever the group or the brokers have trouble, and is no reason to die.
bool try_commit(Consumer& consumer) {
  try {
    consumer.commit_sync();
    return true;
  } catch (const plain::CommitFailed&) {
    return false;
  } catch (const plain::TimedOut&) {
    return false;
  }
}

void at_least_once(Process& process, const Source& from,
                   const std::function<void(const std::string& payment)>& handle) {
  Consumer consumer(process, from.properties(false));
  // close() revokes too, so this is also the synchronous commit at shutdown. Lost partitions may be
  // another member's by now.
  consumer.subscribe({from.topic}, {.on_revoked = [&](const auto&) { try_commit(consumer); },
                                    .on_lost = [](const auto&) {}});
  while (!process.stopping()) {
    const std::vector<Message> batch = consumer.poll(100ms);
    for (const Message& message : batch) handle(message.value.value_or(""));
    // If this one fails, a later one covers it.
    if (!batch.empty()) consumer.commit_async();
  }
  consumer.close();
}

}  // namespace

void commit_then_process(Process& process, const Outside<Ledger>& ledger, const Source& from) {
  Consumer consumer(process, from.properties(false));
  consumer.subscribe({from.topic});
  while (!process.stopping()) {
    const std::vector<Message> batch = consumer.poll(100ms);
    // Without its commit, the batch may go to another member too.
    if (batch.empty() || !try_commit(consumer)) continue;
    for (const Message& message : batch) ledger->book(message.value.value_or(""));
  }
  consumer.close();
}

void hand_on_with_auto_commit(Process& process, const Outside<Ledger>& ledger, const Source& from) {
  Consumer consumer(process, from.properties(true));
  consumer.subscribe({from.topic});
  // Stands for a pool of workers. A poll commits what earlier ones returned, done or not.
  std::deque<std::string> queue;
  while (!process.stopping() || !queue.empty()) {
    if (!process.stopping()) {
      for (const Message& message : consumer.poll(100ms))
        queue.push_back(message.value.value_or(""));
    }
    if (queue.empty()) continue;
    ledger->book(queue.front());
    queue.pop_front();
  }
  consumer.close();
}

void process_then_commit(Process& process, const Outside<Ledger>& ledger, const Source& from) {
  at_least_once(process, from, [&](const std::string& payment) { ledger->book(payment); });
}

void process_idempotently(Process& process, const Outside<Ledger>& ledger, const Source& from) {
  at_least_once(process, from,
                [&](const std::string& payment) { ledger->book_once(payment, payment); });
}

void copy_in_transactions(Process& process, const Source& from, const std::string& receipts) {
  // First, since it ends the transaction that this instance's last life may have left open.
  plain::Producer producer(process, {{"transactional.id", process.name()}});
  Consumer consumer(process, from.properties(false));
  consumer.subscribe({from.topic});
  while (!process.stopping()) {
    const std::vector<Message> batch = consumer.poll(100ms);
    if (batch.empty()) continue;
    producer.begin_transaction();
    try {
      for (const Message& paid : batch)
        producer.send({.topic = receipts, .key = paid.key, .value = paid.value});
      producer.send_offsets(consumer);
      producer.commit_transaction();
    } catch (const plain::SendFailed&) {
      // Fenced and TimedOut end the process, and the next one goes by what was committed.
      producer.abort_transaction();
      consumer.seek_to_committed(consumer.assignment());
    }
  }
  consumer.close();
}

}  // namespace weir::examples
