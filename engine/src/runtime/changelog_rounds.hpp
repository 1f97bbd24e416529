// Without a transaction, a crash can leave any part of a commit's changelog records in the log. A
// store that says that work is done, as a buffer does by letting it go, must not get ahead of the
// stores that the work went into: no input would bring it back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "topology/layout.hpp"

namespace weir {

// A commit's changelog records, in rounds. Each is acknowledged before the next is sent.
class ChangelogRounds {
 public:
  struct Batch {
    TopicId topic = 0;
    std::int32_t partition = 0;
    std::vector<Record> records;
  };

  // A transaction needs only one round.
  explicit ChangelogRounds(bool transactional) : transactional_(transactional) {}

  void add(const Layout& layout, TaskId task, StoreId store, std::vector<Record> records);
  bool empty() const { return rounds_.empty(); }
  // Nothing if there are no more.
  std::vector<Batch> take_next();

 private:
  // Among the stores of one processor.
  enum class Turn : std::uint8_t { timers_set, rows, timers_ended };

  bool transactional_;
  // By how many stores lie in a row downstream, so that the last ones go first.
  std::map<std::pair<std::size_t, Turn>, std::vector<Batch>> rounds_;
};

}  // namespace weir
