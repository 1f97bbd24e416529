#include "coordination/lease.hpp"

namespace weir::coordination {

Progress Lease::step() {
  if (question_) {
    if (!feed_.has_read(TopicRole::plan, question_->end)) return Progress::idle;
    valid_until_ = after(question_->asked_at, length_);
    renew_at_ = after(question_->asked_at, std::max(length_ / 3, Duration(1)));
    question_.reset();
    return Progress::worked;
  }
  const Timestamp now = ports_.clock.steady();
  if (now < renew_at_) return Progress::idle;
  if (now >= wanted_until_) {
    renew_at_ = now;
    return Progress::idle;
  }
  const auto ranges = ports_.log.admin().offset_ranges({&plan_topic_, 1});
  if (!succeeded(ranges.status, "read the control topics")) return Progress::blocked;
  question_ = {now, ranges.value.front().end};
  return Progress::worked;
}

}  // namespace weir::coordination
