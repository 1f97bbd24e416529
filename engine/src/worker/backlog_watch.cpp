#include "worker/backlog_watch.hpp"

#include <algorithm>

namespace weir::worker {

bool BacklogWatch::step(Timestamp first_due) {
  if (first_due == never && !round_) return false;
  const Timestamp wall_clock = clock_.wall();
  // A clock that is set back comes to the same times again, with more in the log.
  read_to_ = std::min(read_to_, wall_clock);
  if (first_due <= read_to_ || first_due > wall_clock) {
    round_.reset();
    return false;
  }
  if (!round_ || round_->wall_clock < first_due || round_->wall_clock > wall_clock)
    round_ = {wall_clock, survey_.next()};
  for (std::size_t input = 0; input < inputs_.partitions().size(); ++input) {
    if (inputs_.processed_through(input) < round_->survey) return false;
  }
  read_to_ = round_->wall_clock;
  round_.reset();
  return true;
}

SurveyNumber BacklogWatch::wanted_survey() const {
  for (std::size_t input = 0; round_ && input < inputs_.partitions().size(); ++input) {
    if (inputs_.surveyed_through(input) < round_->survey) return round_->survey;
  }
  return 0;
}

}  // namespace weir::worker
