#pragma once

#include <map>

#include "base/progress.hpp"
#include "base/time.hpp"
#include "ports/ports.hpp"

namespace weir::coordination {

// Deletes what has been processed from the repartition topics, and expired windows from their
// changelogs. No retention clears either.
class Purger {
 public:
  Purger(const Ports& ports, Duration interval) : ports_(ports), interval_(interval) {}

  // These offsets must be committed, or a task that goes back would find its input gone.
  void note(const std::map<TopicPartition, Offset>& committed);
  Progress step();
  // False if there is nothing to delete.
  bool make_due();
  // By the steady clock.
  Timestamp deadline() const { return due_at_; }

 private:
  Ports ports_;
  Duration interval_;
  std::map<TopicPartition, Offset> noted_;
  std::map<TopicPartition, Offset> pending_;
  Timestamp due_at_ = never;
  bool warned_ = false;
};

}  // namespace weir::coordination
