#pragma once

#include <optional>

#include "worker/task_inputs.hpp"

namespace weir::worker {

// Finds out when a task has had all that was in the application's inputs at some time of the wall
// clock, for the timers that wait for that.
class BacklogWatch {
 public:
  BacklogWatch(TaskInputs& inputs, const InputSurvey& survey, Clock& clock)
      : inputs_(inputs), survey_(survey), clock_(clock) {}

  // `first_due` is when the first such timer is due. False if nothing changed.
  bool step(Timestamp first_due);
  // By the wall clock: the timers that are due by then may fire.
  Timestamp read_to() const { return read_to_; }
  bool holds_timers() const { return round_.has_value(); }
  // The survey whose result the watch needs, or 0.
  SurveyNumber wanted_survey() const;

 private:
  // What was in the log at that time of the wall clock is among the survey's input.
  struct Round {
    Timestamp wall_clock = 0;
    SurveyNumber survey = 0;
  };

  TaskInputs& inputs_;
  const InputSurvey& survey_;
  Clock& clock_;
  Timestamp read_to_ = no_timestamp;
  std::optional<Round> round_;
};

}  // namespace weir::worker
