#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "state/committed_values.hpp"

namespace weir::task {

// The minimum of the times that an input's senders have advanced to.
//
// The state must fit into offset metadata, which a time for each of a thousand senders would not.
// So the tracker keeps the few times that only some senders have reached, each with a bit per
// sender. When there are too many, one in the middle is forgotten: that can merge two advances into
// one, but never makes one early, and never loses the last.
class AdvanceTracker {
 public:
  // `name` tells its committed values from those of other trackers.
  AdvanceTracker(const std::string& name, std::size_t senders, state::CommittedValues& committed);

  Timestamp minimum() const { return minimum_; }

  // The new minimum, if this raised it.
  std::optional<Timestamp> reach(std::size_t sender, Timestamp time);

 private:
  struct Level {
    Timestamp time = no_timestamp;
    // The senders at `time` or later, 64 to a word.
    std::vector<std::uint64_t> reached;
  };

  std::vector<Level> load() const;
  void save(const std::vector<Level>& levels);

  std::size_t senders_;
  std::size_t words_;
  Timestamp& minimum_;
  // For each level its time, then its words.
  std::vector<std::int64_t*> cells_;
};

}  // namespace weir::task
