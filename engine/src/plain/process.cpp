#include "weir/process.hpp"

#include "base/time.hpp"
#include "ports/loop_environment.hpp"

namespace weir::plain {

Process::Process(std::unique_ptr<detail::LoopEnvironment> environment)
    : environment_(std::move(environment)) {}
Process::~Process() = default;

const std::string& Process::name() const { return environment_->name(); }
Timestamp Process::now() const { return environment_->clock().wall(); }
void Process::stop() { environment_->stop(); }

bool Process::stopping() const { return environment_->stop_seen = environment_->stopping(); }

void Process::sleep(Duration time) {
  Clock& clock = environment_->clock();
  const Timestamp end = after(clock.steady(), std::max(time, Duration(0)));
  for (Timestamp at = clock.steady(); at < end; at = clock.steady()) {
    // A stop cuts only one sleep short, or a loop that sleeps between tries would spin.
    if (environment_->has_unseen_stop() && !std::exchange(environment_->sleep_was_cut_short, true))
      return;
    environment_->wait(Duration(end - at));
  }
}

void Process::before_outside_call() { environment_->before_call(outside_call); }
void Process::at_death(std::function<void()> close) { environment_->at_death(std::move(close)); }

}  // namespace weir::plain
