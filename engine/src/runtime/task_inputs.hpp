#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "config/settings.hpp"
#include "coordination/messages.hpp"
#include "ports/ports.hpp"
#include "runtime/task.hpp"

namespace weir {

// Reads a task's input partitions and the advances of stream time, and feeds them to it in order.
class TaskInputs {
 public:
  TaskInputs(Task& task, const Layout& layout, const Settings& settings, Consumer& consumer,
             const Ports& ports);

  const std::vector<TopicPartition>& partitions() const { return partitions_; }
  void resume_at(std::size_t input, std::optional<Offset> offset) { inputs_[input].next = offset; }

  // Some partition has no reader, as at first, or after its position fell out of the log.
  bool needs_opening() const;
  // Takes a range for each of partitions(). True if that made an input jump to its end.
  [[nodiscard]] bool open(std::span<const OffsetRange> ranges);
  void tally_lag(TaskTally& tally) const;

  // Gives the task its next record or advance. False if there is none yet.
  bool feed_one(const Advances& advances);
  // By the steady clock, until when the last feed_one() held a record back for an idle input.
  std::optional<Timestamp> held_until() const { return held_until_; }
  // What to commit: the first offset that the task has not had, past any markers.
  Offset next_offset(std::size_t input) const { return inputs_[input].next.value_or(0); }

 private:
  struct Input {
    const TopicLayout* topic = nullptr;
    OffsetReset reset = OffsetReset::earliest;
    // The end when it was opened.
    Offset end = 0;
    std::optional<Offset> next;
    std::unique_ptr<PartitionReader> reader;
    ReadState state = ReadState::waiting;
    // While it is caught up: until when the others wait for it.
    std::optional<Timestamp> awaited_until;
  };

  Offset reset(std::size_t input, OffsetRange range) const;
  void refill(Input& input);
  bool concerns_task(const Advance& advance) const;
  // Whether the input has been read up to the place that `advance` follows.
  bool has_reached(const Input& input, const Advance& advance) const;

  Task& task_;
  Consumer& consumer_;
  Ports ports_;
  Duration max_idle_;
  std::optional<Timestamp> held_until_;
  std::vector<TopicPartition> partitions_;
  std::vector<Input> inputs_;
};

}  // namespace weir
