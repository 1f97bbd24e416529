#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "config/settings.hpp"
#include "coordination/messages.hpp"
#include "ports/ports.hpp"
#include "runtime/positions.hpp"
#include "runtime/task.hpp"

namespace weir {

// An input no longer has what its task needs. The cause may also be a topic that has just been made
// anew, so that must be ruled out before the instance stops.
class InputGap : public Error {
 public:
  using Error::Error;
};

// The records at a task's position are gone. Its next owner may have processed them meanwhile.
class DeletedInput : public InputGap {
 public:
  DeletedInput(const std::string& message, TopicPartition in, Offset at)
      : InputGap(message), partition(std::move(in)), offset(at) {}

  TopicPartition partition;
  Offset offset;
};

// Reads a task's input partitions and the advances of stream time, and feeds them to it in order.
class TaskInputs {
 public:
  TaskInputs(Task& task, const Layout& layout, const Settings& settings, Consumer& consumer,
             const Ports& ports);

  const std::vector<TopicPartition>& partitions() const { return partitions_; }
  void resume_at(std::size_t input, const InputPosition& position) {
    inputs_[input].position = position;
  }
  const InputPosition& position(std::size_t input) const { return inputs_[input].position; }
  const TopicLayout& topic(std::size_t input) const { return *inputs_[input].topic; }

  // Some partition has no reader, as at first, or after its position fell out of the log.
  bool needs_opening() const;
  // Whether that is so only because records were deleted before they were read.
  bool overtaken_by_retention(std::span<const OffsetRange> ranges) const;
  // Takes a range for each of partitions(). True if that made an input jump to its end. This and
  // feed_one() throw InputGap.
  [[nodiscard]] bool open(std::span<const OffsetRange> ranges);
  void tally_lag(TaskTally& tally) const;

  // Gives the task its next record or advance. False if there is none yet.
  bool feed_one(const Advances& advances);
  // By the steady clock, until when the last feed_one() held a record back for an idle input.
  std::optional<Timestamp> held_until() const { return held_until_; }
  // What to commit: the first offset that the task has not had, past any markers.
  Offset next_offset(std::size_t input) const { return inputs_[input].position.next.value_or(0); }

 private:
  struct Input {
    const TopicLayout* topic = nullptr;
    // The user's choice.
    std::optional<OffsetReset> reset;
    // The end when it was opened.
    Offset end = 0;
    InputPosition position;
    // The reader has begun at the last record that was consumed, to see that it is still there.
    bool verifying = false;
    // Its last reader went out of range, and the last record has not been seen since.
    bool suspect = false;
    std::unique_ptr<PartitionReader> reader;
    ReadState state = ReadState::waiting;
    // While it is caught up: until when the others wait for it.
    std::optional<Timestamp> awaited_until;
  };

  std::optional<Offset> start_of_new_input(std::size_t input, OffsetRange range) const;
  std::optional<Offset> start_after_gap(std::size_t input, OffsetRange range) const;
  // Logs it, or throws InputGap if the settings do not allow going on.
  void pass_gap(std::size_t input, Offset next, OffsetRange range, std::string_view to) const;
  std::string name_of(const Input& input) const;
  void refill(Input& input);
  void verify(Input& input);
  bool concerns_task(const Advance& advance) const;
  // Whether the input has been read up to the place that `advance` follows.
  bool has_reached(const Input& input, const Advance& advance) const;

  Task& task_;
  const Layout& layout_;
  const Settings& settings_;
  Consumer& consumer_;
  Ports ports_;
  Duration max_idle_;
  std::optional<Timestamp> held_until_;
  std::vector<TopicPartition> partitions_;
  std::vector<Input> inputs_;
};

}  // namespace weir
