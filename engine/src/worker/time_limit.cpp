#include "worker/time_limit.hpp"

namespace weir::worker {

void TimeLimit::note(Timestamp time, SurveyNumber survey) {
  if (survey <= goal_.survey) {
    goal_.time = std::max(goal_.time, time);
  } else if (time > wanted()) {
    next_goal_ = {time, std::max(survey, next_goal_.survey)};
  }
}

TimeLimit::Finding TimeLimit::find(WriterQueues& queues) {
  vouched_.resize(queues.writers());
  for (std::size_t writer = 0; writer < vouched_.size(); ++writer) {
    const operators::Watermark& watermark = queues.watermark_of(writer);
    if (watermark != vouched_[writer].watermark)
      vouched_[writer] = {watermark, std::min(watermark.complete, wanted())};
  }
  for (Timestamp allowed = no_timestamp;; goal_ = std::exchange(next_goal_, {})) {
    Finding finding{.survey = goal_.survey};
    bool reached = true;
    for (std::size_t writer = 0; writer < queues.writers(); ++writer) {
      const operators::Watermark& watermark = queues.watermark_of(writer);
      Timestamp time = vouched_[writer].time;
      if (queues.ends_of(writer).passed_by(queues.next_offset(writer)) >= goal_.survey)
        time = std::max(time, goal_.time);
      reached = reached && time >= goal_.time;
      if (!finding.awaited && time < std::min(wanted(), watermark.held) && time < goal_.time)
        finding.awaited = writer;
      finding.limit = std::min({finding.limit, time, watermark.held});
    }
    finding.limit = allowed = std::max(allowed, finding.limit);
    if (next_goal_.time <= goal_.time) next_goal_ = {};
    if (next_goal_.survey == 0 || (!reached && finding.awaited)) return finding;
  }
}

TimeLimit::Finding TimeLimit::find(Timestamp partition_time, SurveyNumber processed) {
  for (Timestamp allowed = std::min(partition_time, wanted());;
       goal_ = std::exchange(next_goal_, {})) {
    if (processed >= goal_.survey) allowed = std::max(allowed, goal_.time);
    if (allowed < goal_.time) return {.limit = allowed, .awaited = 0, .survey = goal_.survey};
    if (next_goal_.time <= goal_.time) return {.limit = allowed};
  }
}

}  // namespace weir::worker
