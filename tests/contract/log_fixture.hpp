// The vocabulary of tests against the log port. Any call may answer `retry` and nothing need arrive
// until time passes, so every helper waits on a condition. One that gives up throws.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "contract/log_world.hpp"
#include "contract/status_matchers.hpp"
#include "coordination/membership.hpp"

namespace weir::contract {

using namespace std::chrono_literals;
using coordination::GroupOptions;
using coordination::GroupView;
using coordination::Membership;

constexpr Timestamp some_time = 1'000'000;
constexpr Timestamp a_day_later = some_time + 86'400'000;

inline Record record_of(const std::string& value, const std::string& key = "key",
                        Timestamp timestamp = some_time) {
  return {.key = key, .value = value, .timestamp = timestamp};
}

// What a reader returned, and its position after that.
struct Reading {
  std::vector<Record> records;
  std::vector<Offset> offsets;
  Offset position = 0;

  std::vector<std::string> values() const;
};

class LogFixture : public testing::Test {
 protected:
  static constexpr Duration default_limit = 30s;

  LogWorld& world() { return *world_; }
  // The test's own connection.
  Log& log() { return log_; }
  Admin& admin() { return log_.admin(); }
  std::string name(const std::string& prefix) { return world_->unique_name(prefix); }

  void eventually(std::string_view what, const std::function<bool()>& condition,
                  Duration limit = default_limit);
  // Repeats `call` while it answers `retry`.
  Status until_done(const std::function<Status()>& call);
  // The same, for a call that has to end ok.
  void must(const std::function<Status()>& call);
  template <class Call>
  auto value_of(Call call) {
    decltype(call()) result;
    must([&] { return (result = call()).status; });
    return result.value;
  }

  // Returns the first partition of a new topic, once all of them can be asked about.
  TopicPartition new_topic(std::int32_t partitions = 1, const TopicConfig& config = {});
  TopicPartition new_compacted_topic();
  bool topic_exists(const std::string& topic);
  OffsetRange range_of(const TopicPartition& partition);
  void await_end(const TopicPartition& partition, Offset end);

  // These are initialised.
  std::unique_ptr<Producer> plain_producer();
  std::unique_ptr<Producer> transactional_producer(const std::string& id = {},
                                                   Duration timeout = 60s);

  Status try_send(Producer& producer, const TopicPartition& to, const Record& record);
  void send(Producer& producer, const TopicPartition& to, const std::vector<std::string>& values);
  Status try_send_offset(Producer& producer, const std::string& group, CommittedOffset offset);
  Status try_flush(Producer& producer);
  Status try_commit(Producer& producer);
  Status try_abort(Producer& producer);
  void send_offset(Producer& producer, const std::string& group, const CommittedOffset& offset);
  void flush(Producer& producer);
  void commit(Producer& producer);
  void abort(Producer& producer);
  // Commits as the engine would, aborting if told to, and returns the last answer.
  Status commit_or_abort(Producer& producer);
  // Writes outside any transaction.
  void append(const TopicPartition& to, const std::vector<Record>& records);

  // Reads until the position reaches `target`.
  Reading read_to(PartitionReader& reader, Offset target);
  Reading read_to(const TopicPartition& partition, Offset target);
  // Reads from offset 0 to the present high watermark, so it waits for open transactions.
  Reading read_all(const TopicPartition& partition);
  void await_state(PartitionReader& reader, ReadState state);

  std::optional<CommittedOffset> committed(const std::string& group,
                                           const TopicPartition& partition);

  GroupOptions new_group(Duration session_timeout = 6s);
  // Joins on a connection of its own, and does not wait for the rebalance. The member is polled
  // whenever the test waits.
  std::shared_ptr<Membership> join(GroupOptions group, const std::string& member);
  GroupDescription describe(const GroupOptions& group);
  void await_members(const GroupOptions& group, const std::vector<std::string>& members);
  void await_leadership(Membership& member);

 private:
  void pass_time();

  std::vector<std::weak_ptr<Membership>> members_;
  std::unique_ptr<LogWorld> world_ = make_log_world();
  Log& log_ = world_->connect();
};

}  // namespace weir::contract
