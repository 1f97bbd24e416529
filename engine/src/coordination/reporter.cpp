#include "coordination/reporter.hpp"

#include <chrono>

namespace weir::coordination {
namespace {

// Retention clears away the reports of dead instances, so live ones must renew theirs.
constexpr Duration renewal_interval = std::chrono::hours(1);

}  // namespace

Reporter::Reporter(const Layout& layout, const Ports& ports, std::string instance_name)
    : ports_(ports),
      instance_name_(std::move(instance_name)),
      publisher_(ports.log, ports.clock, instance_name_ + "-reports",
                 layout.control(TopicRole::reports)) {}

void Reporter::update(const shared::Report& report) {
  if (!wanted_ || *wanted_ != report) wanted_ = std::make_shared<const shared::Report>(report);
}

Progress Reporter::step() {
  if (!publisher_.done()) {
    const Progress progress = publisher_.step();
    if (publisher_.done()) acknowledged_ = sent_;
    return progress;
  }
  const Timestamp now = ports_.clock.steady();
  if (!wanted_ || (sent_ == wanted_ && now < repeat_at_)) return Progress::idle;

  complete_ = *wanted_;
  for (const std::string& database : ports_.storage.list()) {
    if (const auto task = shared::parse_task_id(database)) complete_.stored.push_back(*task);
  }
  publisher_.publish(instance_name_, shared::encode(complete_));
  sent_ = wanted_;
  repeat_at_ = after(now, renewal_interval);
  return Progress::worked;
}

}  // namespace weir::coordination
