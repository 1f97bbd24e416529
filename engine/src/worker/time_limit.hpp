#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "worker/writer_queues.hpp"

namespace weir::worker {

// Works out how far stream time may go, given what one input can still bring. A repartition's
// writer allows what its watermark says. One that is caught up allows all that the task has had, up
// to the first result that it holds.
class TimeLimit {
 public:
  struct Finding {
    Timestamp limit = never;
    // A writer that would allow more if it had got through that survey's input.
    std::optional<std::size_t> awaited;
    SurveyNumber survey = 0;
  };

  // The task has had a record with that time, which was in the log before that survey. The limit
  // passes no time that has not been noted.
  void note(Timestamp time, SurveyNumber survey);
  Finding find(WriterQueues& queues);
  // For a topic that is no repartition, which counts as writer 0. `processed` is the latest survey
  // whose end of that topic the task has reached.
  Finding find(Timestamp partition_time, SurveyNumber processed);
  // The latest time that the task has had.
  Timestamp wanted() const { return std::max(goal_.time, next_goal_.time); }

 private:
  struct Goal {
    Timestamp time = no_timestamp;
    SurveyNumber survey = 0;
  };

  // A goal stays as it is until it is reached, or a busy input would move it on for ever.
  Goal goal_;
  Goal next_goal_;

  // A watermark says nothing of a backlog that begins after it, so it counts only for the records
  // that the task had when it came.
  struct Vouched {
    operators::Watermark watermark;
    Timestamp time = no_timestamp;
  };
  // By writer.
  std::vector<Vouched> vouched_;
};

}  // namespace weir::worker
