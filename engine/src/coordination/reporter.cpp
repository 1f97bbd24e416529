#include "coordination/reporter.hpp"

#include <chrono>

namespace weir {
namespace {

// Retention clears away the reports of dead instances, so live ones must renew theirs.
constexpr Duration renewal_interval = std::chrono::hours(1);

}  // namespace

Reporter::Reporter(const Layout& layout, const Ports& ports, std::string instance_name, Build build)
    : ports_(ports),
      instance_name_(std::move(instance_name)),
      build_(std::move(build)),
      publisher_(ports.log, ports.clock, instance_name_ + "-reports",
                 layout.control(TopicRole::reports)) {}

Progress Reporter::step(const WorkerReport* worker) {
  if (!publisher_.done()) return publisher_.step();
  const Timestamp now = ports_.clock.steady();
  if (worker == nullptr || (sent_ == *worker && now < repeat_at_)) return Progress::idle;

  Report report{.workers = {*worker}, .build = build_};
  for (const std::string& database : ports_.storage.list()) {
    if (const auto task = parse_task_id(database)) report.stored.push_back(*task);
  }
  publisher_.publish(instance_name_, encode(report));
  sent_ = *worker;
  repeat_at_ = after(now, renewal_interval);
  return Progress::worked;
}

}  // namespace weir
