#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "broker/partition.hpp"

namespace weir::sim {

// The consumer groups' offsets: the __consumer_offsets topic, which takes markers like any other.
class OffsetStore {
 public:
  explicit OffsetStore(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Refused if any metadata is too long.
  static Status check(std::span<const CommittedOffset> offsets);

  void commit(const std::string& group, std::span<const CommittedOffset> offsets);
  // These count once the transaction's marker has come.
  void stage(const std::string& group, std::span<const CommittedOffset> offsets,
             const Verdict* transaction);
  void mark(const Verdict* transaction);

  bool is_pending(const std::string& group, const TopicPartition& partition) const;
  // No group here subscribes to what it commits, so an offset expires a week after its last commit.
  std::optional<CommittedOffset> fetch(const std::string& group,
                                       const TopicPartition& partition) const;

 private:
  struct Stored {
    CommittedOffset offset;
    Timestamp committed_at = 0;
  };
  struct Staged {
    std::string group;
    CommittedOffset offset;
    const Verdict* transaction = nullptr;
  };

  Scheduler& scheduler_;
  std::map<std::pair<std::string, TopicPartition>, Stored> stored_;
  std::vector<Staged> staged_;
};

}  // namespace weir::sim
