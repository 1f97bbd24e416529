// A plain consumer and producer, for a service that is a poll loop and not a topology. They behave
// as Java's do, but by default skip no message. A wrong property throws ConfigError, a call in the
// wrong state throws Error, and a failure of the cluster throws a ClientError.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/detail/wrong_function.hpp"
#include "weir/errors.hpp"
#include "weir/process.hpp"
#include "weir/topic_partition.hpp"

namespace weir::plain {

// The base of the errors below. It is thrown itself when a retry cannot help, as when authorization
// fails.
class ClientError : public Error {
 public:
  using Error::Error;
};
// No answer came in time, so the call may or may not have happened. It can be repeated.
class TimedOut : public ClientError {
 public:
  using ClientError::ClientError;
};
// The group has rebalanced without this consumer. Its next poll joins again.
class CommitFailed : public ClientError {
 public:
  using ClientError::ClientError;
};
// A partition's position is out of range, and auto.offset.reset is unset or `none`. With `none`, it
// is also thrown for a partition that has no committed offset.
class NoOffset : public ClientError {
 public:
  NoOffset(const std::string& what, std::vector<TopicPartition> without)
      : ClientError(what), partitions(std::move(without)) {}

  // Seek in these partitions to continue.
  std::vector<TopicPartition> partitions;
};
// What was sent since the last flush may be missing. A transaction must now be aborted.
class SendFailed : public ClientError {
 public:
  using ClientError::ClientError;
};
// Another producer has fenced this one. Its last transaction may have committed or aborted.
class Fenced : public ClientError {
 public:
  using ClientError::ClientError;
};

struct Message {
  std::string topic;
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  // In a message to send, -1 means the partitioner's choice, and the current time.
  std::int32_t partition = -1;
  Timestamp timestamp = -1;
  Headers headers;
  // Ignored by send().
  Offset offset = -1;

  bool operator==(const Message&) const = default;
  TopicPartition topic_partition() const { return {topic, partition}; }
};

// For each partition, the offset to read next: that of the last processed message, plus one.
using Offsets = std::map<TopicPartition, Offset>;
using Partitions = std::vector<TopicPartition>;

// The callbacks run inside poll() and close(). They may call any other method of the consumer.
struct RebalanceListener {
  using Callback =
      weir::detail::Callback<void(const Partitions&), weir::detail::WrongRebalanceListener>;

  // Gets the member's whole assignment, which may be empty. Seek here.
  Callback on_assigned;
  // The last chance to commit.
  Callback on_revoked;
  // Another member may already own these partitions. If this is not set, on_revoked is called.
  Callback on_lost;
};

struct CommitResult {
  Offsets offsets;
  // Empty if the commit succeeded.
  std::string error;
};

class Consumer {
 public:
  Consumer(Process& process, const Properties& properties);
  // Leaves the group, but neither commits nor calls anything: see close().
  ~Consumer();
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;

  // Call it once, before the first poll.
  void subscribe(std::vector<std::string> topics, RebalanceListener listener = {});
  // Rebalances, automatic commits and commit callbacks also happen inside this call.
  std::vector<Message> poll(Duration timeout);

  // Retries until default.api.timeout.ms. Without offsets, it commits all that poll has returned.
  void commit_sync();
  void commit_sync(const Offsets& offsets);
  // Neither waits nor retries. `done` is called inside a later poll, commit or close. Commits keep
  // their order: while one is unanswered, the next is queued until one of those calls.
  void commit_async(std::function<void(const CommitResult&)> done = {});
  void commit_async(const Offsets& offsets, std::function<void(const CommitResult&)> done = {});
  std::optional<Offset> committed(const TopicPartition& partition);

  Partitions assignment() const;
  // The partition must be assigned, here and in the methods that seek, pause and resume.
  Offset position(const TopicPartition& partition);
  void seek(const TopicPartition& partition, Offset offset);
  void seek_to_beginning(const Partitions& partitions);
  void seek_to_end(const Partitions& partitions);
  // Rewinds to the committed offsets, as is needed after an aborted transaction.
  void seek_to_committed(const Partitions& partitions);
  // poll() returns no message of these partitions until resume() or the next rebalance.
  void pause(const Partitions& partitions);
  void resume(const Partitions& partitions);

  // Commits if that is automatic, calls on_revoked or on_lost, waits for commits under way, and
  // leaves.
  void close();

 private:
  friend class Producer;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// An idempotent producer. With a transactional.id, the constructor fences earlier producers of that
// id, and every send must be in a transaction.
class Producer {
 public:
  Producer(Process& process, const Properties& properties);
  // A producer without transactions flushes for at most max.block.ms, and logs what may be lost.
  // Call flush() first to get an exception instead.
  ~Producer();
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  // Queues the message. A crash before the next flush or commit may lose it.
  void send(const Message& message);
  // Returns once all that was sent is in the log.
  void flush();

  void begin_transaction();
  // Commits the offsets with the transaction, if `consumer` is still a member of its group. The
  // default is the offsets after all that its poll has returned.
  void send_offsets(Consumer& consumer);
  void send_offsets(Consumer& consumer, const Offsets& offsets);
  // If this throws TimedOut, the only call allowed is to repeat it. The same holds for
  // abort_transaction().
  void commit_transaction();
  void abort_transaction();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::plain
