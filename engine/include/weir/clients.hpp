// A plain consumer and producer, for a service that is a poll loop and not a topology. They behave
// as Java's do, but by default skip no message. A wrong property throws ConfigError, a call out of
// place Error, and all that the cluster causes a ClientError.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/errors.hpp"
#include "weir/process.hpp"
#include "weir/topic_partition.hpp"

namespace weir::plain {

// Thrown as such when no repeat can help, as without the rights to a topic.
class ClientError : public Error {
 public:
  using Error::Error;
};
// No answer came in time, so the call may or may not have happened. It can be repeated.
class TimedOut : public ClientError {
 public:
  using ClientError::ClientError;
};
// The group has gone on without this consumer. Its next poll joins again.
class CommitFailed : public ClientError {
 public:
  using ClientError::ClientError;
};
// A partition's position is outside its log, and auto.offset.reset is not set or is none. Under
// none, also if it has no committed offset.
class NoOffset : public ClientError {
 public:
  NoOffset(const std::string& what, std::vector<TopicPartition> without)
      : ClientError(what), partitions(std::move(without)) {}

  // Seek in them to go on.
  std::vector<TopicPartition> partitions;
};
// What was sent since the last flush may be missing. A transaction must now be aborted.
class SendFailed : public ClientError {
 public:
  using ClientError::ClientError;
};
// The producer is dead, and its last transaction may have ended either way.
class Fenced : public ClientError {
 public:
  using ClientError::ClientError;
};

struct Message {
  std::string topic;
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  // To send, -1 leaves the partition to the partitioner and the time to the clock.
  std::int32_t partition = -1;
  Timestamp timestamp = -1;
  Headers headers;
  // Ignored by send().
  Offset offset = -1;

  bool operator==(const Message&) const = default;
  TopicPartition topic_partition() const { return {topic, partition}; }
};

// For each partition, the offset to read next: that of the last message done, plus one.
using Offsets = std::map<TopicPartition, Offset>;
using Partitions = std::vector<TopicPartition>;

// Called inside poll() and close(). They may use the consumer, but not those two.
struct RebalanceListener {
  // With all that the member now has, which is nothing for a spare one. The place to seek.
  std::function<void(const Partitions&)> on_assigned;
  // The last chance to commit.
  std::function<void(const Partitions&)> on_revoked;
  // Another member may have them already. By default, on_revoked.
  std::function<void(const Partitions&)> on_lost;
};

struct CommitResult {
  Offsets offsets;
  // Empty if they were committed.
  std::string error;
};

class Consumer {
 public:
  Consumer(Process& process, const Properties& properties);
  // Leaves the group, but neither commits nor calls anything: see close().
  ~Consumer();
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;

  // Once, before the first poll.
  void subscribe(std::vector<std::string> topics, RebalanceListener listener = {});
  // Also where rebalances, automatic commits and commit callbacks take place.
  std::vector<Message> poll(Duration timeout);

  // Retries until default.api.timeout.ms. Without offsets, it commits all that poll has returned.
  void commit_sync();
  void commit_sync(const Offsets& offsets);
  // Neither waits nor retries. `done` is called inside a later poll, commit or close. Commits keep
  // their order: while one is unanswered, the next waits for such a later call to send it.
  void commit_async(std::function<void(const CommitResult&)> done = {});
  void commit_async(const Offsets& offsets, std::function<void(const CommitResult&)> done = {});
  std::optional<Offset> committed(const TopicPartition& partition);

  Partitions assignment() const;
  // All from here to resume() are for partitions that are assigned.
  Offset position(const TopicPartition& partition);
  void seek(const TopicPartition& partition, Offset offset);
  void seek_to_beginning(const Partitions& partitions);
  void seek_to_end(const Partitions& partitions);
  // As after an aborted transaction.
  void seek_to_committed(const Partitions& partitions);
  // Until resume() or the next rebalance, poll returns nothing of them.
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

// It is idempotent. With a transactional.id, construction fences that id's earlier holders, and all
// is sent in transactions.
class Producer {
 public:
  Producer(Process& process, const Properties& properties);
  // Without transactions it flushes, for at most max.block.ms, and logs what may be lost. Only
  // flush() can throw that.
  ~Producer();
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  // Queues it. A crash before the next flush or commit may lose it.
  void send(const Message& message);
  // Returns once all that was sent is in the log.
  void flush();

  void begin_transaction();
  // Commits them with the transaction, if `consumer` is still a member of its group. Without
  // offsets, all that its poll has returned.
  void send_offsets(Consumer& consumer);
  void send_offsets(Consumer& consumer, const Offsets& offsets);
  // After TimedOut, either can only be repeated.
  void commit_transaction();
  void abort_transaction();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::plain
