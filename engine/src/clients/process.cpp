#include "weir/process.hpp"

#include "ports/surroundings.hpp"
#include "support/time.hpp"

namespace weir::plain {

Process::Process(std::unique_ptr<Surroundings> surroundings)
    : surroundings_(std::move(surroundings)) {}
Process::~Process() = default;

const std::string& Process::name() const { return surroundings_->name(); }
Timestamp Process::now() const { return surroundings_->clock().wall(); }
void Process::stop() { surroundings_->stop(); }

bool Process::stopping() const { return surroundings_->stop_seen = surroundings_->stopping(); }

void Process::sleep(Duration time) {
  Clock& clock = surroundings_->clock();
  const Timestamp end = after(clock.steady(), std::max(time, Duration(0)));
  for (Timestamp at = clock.steady(); at < end; at = clock.steady()) {
    // Only one, or a loop that sleeps between tries would spin.
    if (surroundings_->has_unseen_stop() &&
        !std::exchange(surroundings_->sleep_was_cut_short, true))
      return;
    surroundings_->wait(Duration(end - at));
  }
}

void Process::before_outside_call() { surroundings_->before_call(outside_call); }
void Process::at_death(std::function<void()> close) { surroundings_->at_death(std::move(close)); }

}  // namespace weir::plain
