#include <algorithm>
#include <deque>
#include <map>

#include "base/time.hpp"
#include "client/client.hpp"

namespace weir::client {
namespace {

// Weir's default for queue.buffering.max.messages.
constexpr std::size_t queue_limit = 20'000;

// Records wait in a queue for each partition, and land in batches of any size and in any order of
// partitions. Those that were in flight can land after a crash, or after an earlier batch has
// failed.
class SimulatedProducer final : public Producer, private Sender {
 public:
  SimulatedProducer(Connection& connection, ProducerOptions options)
      : connection_(connection),
        brokers_(connection.brokers),
        options_(std::move(options)),
        deliver_(brokers_.scheduler, &connection.process, [this] { deliver(); }),
        end_transaction_(brokers_.scheduler, &connection.process, [this] { end_transaction(); }) {
    connection_.senders.push_back(this);
  }
  // A leader fences a worker of its own instance through a producer with that worker's name. Until
  // its init() has succeeded, the worker can still commit, so nothing is aborted.
  ~SimulatedProducer() override {
    std::erase(connection_.senders, static_cast<Sender*>(this));
    if (initialised_) connection_.listener.aborted(options_.name);
  }
  SimulatedProducer(const SimulatedProducer&) = delete;
  SimulatedProducer& operator=(const SimulatedProducer&) = delete;

  Status init() override {
    if (connection_.cut) return Connection::unreachable();
    if (options_.transactional && !initialised_) {
      if (!connection_.reachable()) return Connection::unreachable();
      auto claimed = brokers_.transactions.init(options_.name, options_.transaction_timeout);
      if (!claimed.ok()) return claimed.status;
      epoch_ = std::move(claimed.value);
    }
    initialised_ = true;
    return failure_;
  }

  TopicHandle topic(const std::string& name) override {
    const auto index = std::ranges::find(topics_, name) - topics_.begin();
    if (index == std::ssize(topics_)) topics_.push_back(name);
    return static_cast<TopicHandle>(index);
  }

  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    if (Status status = usable(); !status.ok()) return status;
    const std::string& name = topics_.at(static_cast<std::size_t>(topic));
    if (record.timestamp < 0) return refuse(name, "has a negative timestamp");
    if (std::ranges::count(record.headers, "weir.zero", &Header::name) > 0) {
      return refuse(name, "has the header weir.zero, which is reserved");
    }
    if (batch_size(record) > options_.max_record_bytes)
      return refuse(name, fmt::format("is too large, at {} bytes", batch_size(record)));
    if (lacks(topic, partition)) return refuse(name, "has no such topic or partition to go to");
    if (queued_ >= queue_limit) return Status::retry("the queue is full");

    Queue& queue = queues_[{topic, partition}];
    if (queued_ == 0) waiting_since_ = connection_.thread_time();
    if (queue.partition.topic.empty()) queue.partition = {name, partition};
    if (queue.records.empty()) busy_.push_back(&queue);
    queue.records.push_back(
        {Record::copy_of(record), connection_.listener.sent(options_.name, name)});
    ++queued_;
    deliver_.post();
    return {};
  }

  Status flush() override {
    if (!failure_.ok()) return failure_;
    return queued_ == 0 ? Status() : Status::retry("records are on their way");
  }

  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) override {
    return queues_[{topic, partition}].acknowledged_end;
  }

  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    if (Status status = usable(); !status.ok()) return status;
    if (!options_.transactional) return Status::refused("this producer has no transactions");
    if (offsets.empty()) return {};
    if (Status status = broker::OffsetStore::check(offsets); !status.ok()) return status;
    if (!connection_.reachable()) return Connection::unreachable();
    if (Status known = brokers_.topics.check_known(offsets);
        !token.member_id.empty() && !known.ok())
      return known;
    if (Status status = enlist(nullptr); !status.ok()) return status;
    if (!token.member_id.empty() &&
        !brokers_.group(token.group).is_current(token.member_id, token.generation)) {
      fail(Status::abortable("the consumer is not a member of the group's current generation"));
      return failure_;
    }
    brokers_.offsets.stage(token.group, offsets, transaction_);
    holds_offsets_ = true;
    return {};
  }

  Status commit() override {
    if (Status status = flush(); !status.ok()) return status;
    if (transaction_ == nullptr) {
      ending_ = broker::Verdict::open;
      return {};
    }
    if (ending_ == broker::Verdict::open) {
      if (holds_offsets_) connection_.listener.commit_requested(options_.name, transaction_);
      ending_ = broker::Verdict::committed;
      end_transaction_.post();
    }
    return Status::retry("the commit is on its way");
  }

  Status abort() override {
    if (failure_.outcome == Outcome::fenced) return failure_;
    if (ending_ == broker::Verdict::committed)
      return Status::fenced("abort() was called during a commit");
    drop_queued();
    connection_.listener.aborted(options_.name);
    if (transaction_ == nullptr) {
      ending_ = broker::Verdict::open;
      failure_ = {};
      return {};
    }
    ending_ = broker::Verdict::aborted;
    end_transaction_.post();
    return Status::retry("the abort is on its way");
  }

 private:
  struct Queued {
    Record record;
    broker::WriteTag tag = 0;
  };
  struct Queue {
    TopicPartition partition;
    broker::PartitionLookup log;
    std::deque<Queued> records;
    std::optional<Offset> acknowledged_end;
  };

  static Status refuse(const std::string& topic, std::string_view why) {
    return Status::refused(fmt::format("a record for topic '{}' {}", topic, why));
  }
  Status usable() const {
    if (connection_.cut) return Connection::unreachable();
    if (!failure_.ok()) return failure_;
    if (!initialised_) return Status::fenced("the producer was used before init()");
    if (ending_ != broker::Verdict::open)
      return Status::fenced("the producer was used while a transaction was ending");
    return {};
  }

  // A topic that does not exist is found out on delivery.
  bool lacks(TopicHandle topic, std::int32_t partition) {
    const auto known = known_partitions_.find(topic);
    if (known != known_partitions_.end() && partition < known->second) return false;
    const broker::Topic* found = brokers_.topics.find(topics_[static_cast<std::size_t>(topic)]);
    return found != nullptr &&
           partition >=
               known_partitions_.try_emplace(topic, std::ssize(found->partitions)).first->second;
  }

  Status enlist(broker::Partition* partition) {
    auto enlisted = brokers_.transactions.enlist(epoch_, partition);
    if (enlisted.ok()) transaction_ = enlisted.value;
    if (enlisted.status.outcome == Outcome::fenced) fail(enlisted.status);
    return std::move(enlisted.status);
  }

  void deliver() {
    if (busy_.empty()) return;
    // The thread is still busy with the slow work that came before the first queued record.
    if (brokers_.scheduler.now() < waiting_since_) {
      deliver_.post_at(waiting_since_, kernel::TimerKind::timeout);
      return;
    }
    if (!connection_.reachable_for(deliver_)) {
      wait_for_brokers();
      return;
    }
    std::swap(busy_[brokers_.scheduler.random().below(busy_.size())], busy_.back());
    Queue& queue = *busy_.back();
    broker::Partition* partition = queue.log.find(brokers_.topics, queue.partition);
    if (partition == nullptr) {
      fail(refuse(queue.partition.topic, "has no such topic or partition to go to"));
      return;
    }
    if (options_.transactional && !enlist(partition).ok()) {
      brokers_.changed.wait(deliver_);
      return;
    }
    if (const auto fault = connection_.send_fault(options_.name)) {
      fail_batch(queue, *partition, fault->send_error);
      return;
    }
    land_batch(queue, *partition);
    if (failure_.ok() && queue.records.empty()) busy_.pop_back();
    if (!busy_.empty()) deliver_.post();
    connection_.news.notify();
  }

  // Only a transaction's records have a time limit.
  void wait_for_brokers() {
    if (!options_.transactional) return;
    const Timestamp limit = after(waiting_since_, options_.transaction_timeout);
    if (brokers_.scheduler.now() < limit) {
      deliver_.post_at(limit, kernel::TimerKind::recurring);
    } else {
      fail(Status::abortable("a record timed out, as no broker could be reached"));
    }
  }

  void fail_batch(Queue& queue, broker::Partition& partition, SendError error) {
    if (error == SendError::too_large) {
      fail(refuse(queue.partition.topic, fmt::format("is too large {}", detail::injected_mark)));
      return;
    }
    // The batch may have landed, and only the brokers' answer been lost.
    if (brokers_.scheduler.random().one_in(2)) land_batch(queue, partition);
    if (!failure_.ok()) return;
    // Only this partition's later batches wait for it.
    queue.records.clear();
    leave_in_flight(InFlight::any);
    fail(Status::abortable("a record timed out"));
  }

  void leave_in_flight(InFlight fate) override {
    Random& random = brokers_.scheduler.random();
    const auto lands = [&] {
      return fate == InFlight::any ? random.one_in(2) : fate == InFlight::lands;
    };
    // With slow work, the thread has not yet got as far as sending the queued records.
    if (brokers_.scheduler.now() < waiting_since_) return;
    for (Queue* queue : busy_) {
      // A transaction that no broker knows of yet dies with its producer.
      if (queue->records.empty() || (options_.transactional && transaction_ == nullptr) || !lands())
        continue;
      brokers_.add_late_request([&brokers = brokers_, name = queue->partition, epoch = epoch_,
                                 transaction = transaction_,
                                 batch = take_batch(*queue, queue->records.size())] {
        land_late(brokers, name, batch.records, epoch, transaction);
      });
    }
    if (transaction_ == nullptr || ending_ != broker::Verdict::committed || held_answer_ ||
        brokers_.scheduler.now() < silent_until_ || !lands())
      return;
    brokers_.add_late_request([&brokers = brokers_, epoch = epoch_] {
      std::ignore = brokers.transactions.end(epoch, broker::Verdict::committed);
    });
  }

  static void land_late(broker::Cluster& brokers, const TopicPartition& name,
                        std::span<const Record> batch, const broker::Epoch& epoch,
                        const broker::Verdict* transaction) {
    broker::Partition* partition = brokers.topics.find(name);
    const Timestamp now = brokers.scheduler.now();
    if (partition == nullptr || !brokers.topics.find(name.topic)->admit(batch, now).ok()) return;
    if (transaction != nullptr && (*transaction != broker::Verdict::open ||
                                   !brokers.transactions.enlist(epoch, partition).ok()))
      return;
    brokers.scheduler.trace().tell("{} records that were in flight reach {}/{}", batch.size(),
                                   name.topic, name.partition);
    for (const Record& record : batch)
      partition->append(record, transaction, 0, brokers.topics.find(name.topic)->append_time(now));
  }

  struct Batch {
    std::vector<Record> records;
    std::vector<broker::WriteTag> tags;
  };

  Batch take_batch(Queue& queue, std::size_t most_records) {
    Batch batch;
    batch.records.reserve(most_records);
    batch.tags.reserve(most_records);
    for (std::size_t bytes = batch_header_bytes; batch.records.size() < most_records; --queued_) {
      bytes += batch_size(queue.records.front().record.view()) - batch_header_bytes;
      if (!batch.records.empty() && bytes > options_.max_batch_bytes) break;
      batch.records.push_back(std::move(queue.records.front().record));
      batch.tags.push_back(queue.records.front().tag);
      queue.records.pop_front();
    }
    return batch;
  }

  void land_batch(Queue& queue, broker::Partition& partition) {
    Random& random = brokers_.scheduler.random();
    const broker::Topic& topic = *brokers_.topics.find(queue.partition.topic);
    Batch batch = take_batch(
        queue, random.one_in(2) ? queue.records.size() : 1 + random.below(queue.records.size()));
    const Timestamp now = brokers_.scheduler.now();
    if (Status verdict = topic.admit(batch.records, now); !verdict.ok()) {
      verdict.message = refuse(queue.partition.topic, verdict.message).message;
      fail(std::move(verdict));
      return;
    }
    kernel::Trace& trace = brokers_.scheduler.trace();
    trace.note("{} writes {} records to {}/{} at offset {}", options_.name, batch.records.size(),
               queue.partition.topic, queue.partition.partition, partition.high_watermark());
    for (std::size_t i = 0; i < batch.records.size(); ++i) {
      Record& record = batch.records[i];

      const RecordView view = record.view();
      trace.mix(view.key.value_or("null"), view.value.value_or("null"), view.timestamp);
      queue.acknowledged_end =
          partition.append(std::move(record), transaction_, batch.tags[i], topic.append_time(now)) +
          1;
      connection_.listener.landed(batch.tags[i], queue.partition);
    }
  }

  void end_transaction() {
    if (transaction_ == nullptr || ending_ == broker::Verdict::open) return;
    kernel::Scheduler& scheduler = brokers_.scheduler;
    if (scheduler.now() < silent_until_ || !connection_.reachable_for(end_transaction_)) return;
    if (ending_ == broker::Verdict::committed && !held_answer_) {
      if (const auto lost = connection_.commit_fault(options_.name)) {
        leave_unanswered(*lost);
        return;
      }
    }
    Status status = held_answer_ ? *held_answer_ : brokers_.transactions.end(epoch_, ending_);
    held_answer_.reset();
    transaction_ = nullptr;
    holds_offsets_ = false;
    if (!status.ok()) fail(std::move(status));
    connection_.news.notify();
  }

  void leave_unanswered(const detail::Fault& fault) {
    kernel::Scheduler& scheduler = brokers_.scheduler;
    if (fault.applied) {
      held_answer_ = brokers_.transactions.end(epoch_, ending_);
      // A client that has waited this long may fail for good, whatever the outcome was.
      if (fault.period > options_.transaction_timeout && scheduler.random().one_in(2))
        held_answer_ = Status::fenced("the outcome of its last commit is unknown");
    }
    silent_until_ = after(scheduler.now(), fault.period);
    end_transaction_.post_at(silent_until_, kernel::TimerKind::timeout);
  }

  void fail(Status status) {
    failure_ = std::move(status);
    drop_queued();
    connection_.news.notify();
  }

  void drop_queued() {
    for (Queue* queue : busy_) queue->records.clear();
    busy_.clear();
    queued_ = 0;
  }

  Connection& connection_;
  broker::Cluster& brokers_;
  ProducerOptions options_;
  bool initialised_ = false;
  broker::Epoch epoch_;
  Status failure_;

  std::vector<std::string> topics_;
  // As at its first record for each topic. librdkafka looks again only after five minutes.
  std::map<TopicHandle, std::ptrdiff_t> known_partitions_;
  std::map<std::pair<TopicHandle, std::int32_t>, Queue> queues_;
  // The queues that are not empty.
  std::vector<Queue*> busy_;
  std::size_t queued_ = 0;
  Timestamp waiting_since_ = 0;

  // The transaction that the brokers know of, and how the caller has asked for it to end.
  const broker::Verdict* transaction_ = nullptr;
  broker::Verdict ending_ = broker::Verdict::open;
  bool holds_offsets_ = false;
  // For a commit whose request or answer was lost.
  Timestamp silent_until_ = 0;
  std::optional<Status> held_answer_;

  kernel::Event deliver_;
  kernel::Event end_transaction_;
};

}  // namespace

std::unique_ptr<Producer> Client::make_producer(const ProducerOptions& options) {
  return std::make_unique<SimulatedProducer>(connection_, options);
}

}  // namespace weir::client
