#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "broker/partition.hpp"

namespace weir::broker {

// The consumer groups' offsets: the __consumer_offsets topic, which takes markers like any other.
class OffsetStore {
 public:
  explicit OffsetStore(kernel::Scheduler& scheduler) : scheduler_(scheduler) {}

  // Refused if any metadata is too long.
  static Status check(std::span<const CommittedOffset> offsets);

  void commit(const std::string& group, std::span<const CommittedOffset> offsets);
  // These count once the transaction's marker has come.
  void stage(const std::string& group, std::span<const CommittedOffset> offsets,
             const Verdict* transaction);
  void mark(const Verdict* transaction);

  // An offset expires this long after its last commit. But while its group subscribes to its topic
  // it stays, and if the group then becomes empty, the time counts from there.
  void set_retention(Duration retention) { retention_ = retention; }
  // No topics, for a group that is empty.
  void set_subscribed(const std::string& group, std::set<std::string> topics);

  bool is_pending(const std::string& group, const TopicPartition& partition) const;

  std::optional<CommittedOffset> fetch(const std::string& group,
                                       const TopicPartition& partition) const;
  // For the checkers: as fetch(), even if the offset has expired or been deleted since.
  std::optional<CommittedOffset> last_committed(const std::string& group,
                                                const TopicPartition& partition) const;

  void delete_group(const std::string& group);
  // As a topic's deletion does, in every group.
  void forget_topic(const std::string& topic);

 private:
  struct Stored {
    CommittedOffset offset;
    Timestamp kept_since = 0;
    bool gone = false;
  };
  struct Staged {
    std::string group;
    CommittedOffset offset;
    const Verdict* transaction = nullptr;
  };

  bool is_subscribed(const std::string& group, const Stored& stored) const;
  bool has_expired(const std::string& group, const Stored& stored) const;

  kernel::Scheduler& scheduler_;
  Duration retention_ = std::chrono::days(7);
  std::map<std::string, std::set<std::string>> subscribed_;
  std::map<std::pair<std::string, TopicPartition>, Stored> stored_;
  std::vector<Staged> staged_;
};

}  // namespace weir::broker
