#pragma once

#include <map>
#include <utility>

#include "base/time.hpp"
#include "operators/operator.hpp"
#include "ports/ports.hpp"

namespace weir::shared {

// Backs off between the retries of a failure, and ends them after task.timeout.ms.
class Retries {
 public:
  Retries(Duration limit, Clock& clock, Logger& logger)
      : limit_(limit), clock_(clock), logger_(logger) {}

  // Starts a pause. Throws ProcessingError once the same failure has lasted for the limit.
  void note(const operators::RetriableFailure& failure);
  // The same for any other failure, which is known again by its message.
  void note_any(const operators::ProcessingError& error);
  // The task has committed work, so any failure of its that had no current record is over.
  void note_progress(TaskId task) { streaks_.erase({task, {"", -1}}); }
  // Ends the pause if it is over.
  bool paused();
  // By the steady clock, when the pause ends; `never` if there is none.
  Timestamp deadline() const { return resume_at_; }

 private:
  struct Streak {
    Offset offset = -1;
    Timestamp first = 0;
    Timestamp last = 0;
    Duration pause{0};
  };

  void note(Streak& streak, Offset offset, std::string_view failure, Severity severity);

  Duration limit_;
  Clock& clock_;
  Logger& logger_;
  std::map<std::pair<TaskId, TopicPartition>, Streak> streaks_;
  std::map<std::string, Streak> other_streaks_;
  Timestamp resume_at_ = never;
};

}  // namespace weir::shared
