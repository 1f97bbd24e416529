#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "task/task.hpp"
#include "worker/task_resources.hpp"

namespace weir::worker {

// An input no longer has what its task needs. The cause may also be a topic that has just been
// recreated, so that must be ruled out before the instance stops.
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

// Reads a task's input partitions, and keeps the task's position in each.
class TaskInputs {
 public:
  // What is next in an input.
  struct Head {
    Offset offset = -1;
    // Null for a watermark.
    const RecordView* record = nullptr;

    explicit operator bool() const { return offset >= 0; }
  };

  TaskInputs(task::Task& task, TaskResources& worker,
             std::span<const restore::InputPosition> positions);

  const std::vector<TopicPartition>& partitions() const { return partitions_; }
  restore::InputPosition position(std::size_t input) const;
  const TopicLayout& topic(std::size_t input) const { return *inputs_[input].topic; }

  // Some partition has no reader, as at first, or after its position fell out of the log.
  bool needs_opening() const;
  // Whether each input without a reader lost it because unread records were deleted.
  bool overtaken_by_retention(std::span<const OffsetRange> ranges) const;
  // Takes a range for each of partitions(). True if that made an input jump to its end. This and
  // refill() throw InputGap.
  [[nodiscard]] bool open(std::span<const OffsetRange> ranges);
  void update_lag(metrics::TaskMetrics& metrics) const;

  // Reads on if the input has no head. Both return true if they read into an input's WriterQueues.
  bool refill(std::size_t input);
  bool read_for(std::size_t input, std::size_t queue);
  Head head(std::size_t input);
  Timestamp time_of(std::size_t input, const Head& head) const;
  void pop(std::size_t input);
  bool is_caught_up(std::size_t input) const;
  bool is_verifying(std::size_t input) const { return inputs_[input].verifying; }
  // Null unless the input is merged by writer, and being read.
  WriterQueues* queues(std::size_t input) const { return inputs_[input].queues.get(); }
  // What to commit: the first offset that the task has not had, past any markers.
  Offset next_offset(std::size_t input) const;

  // Around a survey of this task.
  void before_survey();
  void after_survey();
  SurveyNumber last_survey() const { return last_survey_; }
  // The first survey that began with the record at `offset` in the log. It may be yet to come.
  SurveyNumber first_survey_after(std::size_t input, Offset offset) const;
  bool has_more_than_surveyed(std::size_t input) const;
  // The latest survey whose input has all reached this partition, and has all been processed.
  SurveyNumber surveyed_through(std::size_t input) const { return inputs_[input].ends.latest(); }
  SurveyNumber processed_through(std::size_t input) {
    return inputs_[input].ends.passed_by(next_offset(input));
  }

 private:
  struct Input {
    const TopicLayout* topic = nullptr;
    // auto.offset.reset, if the user has set it.
    std::optional<OffsetReset> reset;
    // The partition's end when the reader was opened.
    Offset end = 0;
    restore::InputPosition position;
    // The reader has begun at the last record that was consumed, to see that it is still there.
    bool verifying = false;
    // The last reader went out of range, and the last record has not been seen since.
    bool suspect = false;
    std::unique_ptr<PartitionReader> reader;
    ReadState state = ReadState::waiting;
    // The stores have been told of the records up to this one.
    Offset prefetched_to = 0;
    // If set, these hold the position instead of `position`.
    std::unique_ptr<WriterQueues> queues;
    RecordView first_queued;
    SurveyedEnds ends;
    // By writer: an end from after its last commit.
    std::vector<Offset> writer_ends;
    // The end that the reader knew of before each survey.
    std::vector<std::pair<SurveyNumber, Offset>> known_ends;
  };

  std::optional<Offset> start_of_new_input(std::size_t input, OffsetRange range) const;
  std::optional<Offset> start_after_gap(std::size_t input, OffsetRange range) const;
  // Logs the gap, or throws InputGap if the settings do not allow going on.
  void pass_gap(std::size_t input, Offset next, OffsetRange range, std::string_view to) const;
  std::string name_of(const Input& input) const;
  void verify(Input& input);
  void prefetch(std::size_t input);
  void close(Input& input);
  static Offset known_end(const Input& input);

  task::Task& task_;
  TaskResources& worker_;
  const Layout& layout_ = worker_.layout;
  SurveyNumber last_survey_ = 0;
  std::vector<TopicPartition> partitions_;
  std::vector<Input> inputs_;
};

}  // namespace weir::worker
