#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shared/control_messages.hpp"
#include "worker/task_inputs.hpp"
#include "worker/time_limit.hpp"

namespace weir::worker {

// Decides what a task gets next: the oldest record of its inputs, or an advance of stream time.
//
// Each writer of a repartition topic counts as an input. One that has nothing here is waited for
// until it has a later record or watermark, or a survey shows that it had nothing older left to
// read. So a backlog comes in the order in which one task would have read all of it.
class InputScheduler {
 public:
  enum class Fed : std::uint8_t {
    nothing,
    // Reading got further, but the task had nothing to do.
    reading,
    task,
  };

  InputScheduler(task::Task& task, TaskInputs& inputs, const TaskResources& worker);

  // Once the task has its committed times. `advances_end` is the end of the advances topic.
  void start(Offset advances_end);
  void begin_batch();
  // These two throw InputGap.
  Fed feed_one(const shared::Advances& advances);
  // Lets stream time catch up where it is limited.
  Fed end_batch();

  // By the steady clock, until when the last feed_one() held a record back for an idle input.
  std::optional<Timestamp> held_until() const { return held_until_; }
  // The survey whose result this batch has needed, or 0.
  SurveyNumber wanted_survey() const { return wanted_survey_; }
  // The upstream task that this one waits for, if a survey has shown one.
  std::optional<TaskId> held_back_by() const { return held_back_by_; }
  bool waits() const { return waits_; }

  // The time of the last item that was fed.
  Timestamp time() const { return time_; }
  // For a sink of a merged repartition, once the caches are flushed.
  operators::Watermark watermark_for(NodeId sink) const;

 private:
  struct Input {
    NodeId source = 0;
    // By input: whether this input's records wait for that input's older ones.
    std::vector<bool> waits_for;
    // Indexes into limits_: the limits that this input's records raise.
    std::vector<std::size_t> moves;
    // The time of the last item that was fed, and its place among all that the task was fed.
    Timestamp time = no_timestamp;
    std::int64_t turn = 0;
    // While the input is caught up: until when the others wait for it (max.task.idle.ms).
    std::optional<Timestamp> awaited_until;

    // For one call of feed_one().
    TaskInputs::Head head;
    // The input has reached the offset at which the next advance applies.
    bool parked = false;
    bool blocked = false;
  };

  struct Limit {
    LimitId id = 0;
    std::size_t input = 0;
    TimeLimit finder;
  };

  bool find_heads(const shared::Advance* advance);
  std::optional<std::size_t> oldest(bool parked) const;
  bool may_go(std::size_t input);
  bool has_nothing_older(std::size_t input, std::size_t other);
  bool has_no_unknown_head(std::size_t input, SurveyNumber survey);
  void await_writer(std::size_t input, std::size_t writer, SurveyNumber survey);
  bool raise_limits_for_first_record(std::size_t input);
  bool raise_limit(Limit& limit);
  bool lower_limits_for_held(std::size_t input);
  bool is_unopened(std::size_t input) const;
  // Whether `input` has nothing older than the head of `mover`, given that this head may go.
  bool brings_nothing_older(std::size_t input, std::size_t mover) const;
  bool is_drained(std::size_t limited, std::size_t mover) const;
  Fed feed(std::size_t input);

  const shared::Advance* find_next_advance(const shared::Advances& advances);
  bool has_reached(std::size_t input, const shared::Advance& advance) const;

  task::Task& task_;
  TaskInputs& inputs_;
  const Layout& layout_;
  const InputSurvey& survey_;
  Clock& clock_;
  Duration max_idle_;
  // The offset in the advances topic to go on from. It is committed like an input's.
  Offset& next_advance_;
  // The task regroups windows, which only watermarks close.
  bool regroups_windows_;
  // It has one input, whose records wait for nothing.
  bool has_no_choice_ = false;
  std::vector<Input> states_;
  std::vector<Limit> limits_;
  Timestamp time_ = no_timestamp;
  std::int64_t turns_ = 0;
  // Whether the call under way has read anything.
  bool has_read_ = false;
  std::optional<Timestamp> held_until_;
  bool waits_ = false;
  bool relies_on_surveys_ = false;
  SurveyNumber wanted_survey_ = 0;
  std::optional<TaskId> held_back_by_;
};

}  // namespace weir::worker
