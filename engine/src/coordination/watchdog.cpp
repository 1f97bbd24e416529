#include "coordination/watchdog.hpp"

#include <algorithm>

namespace weir::coordination {

Watchdog::Watchdog(std::span<const shared::Pulse> pulses, Clock& clock, Duration limit)
    : pulses_(pulses), clock_(clock), interval_(limit / looks_per_limit), watched_(pulses.size()) {}

bool Watchdog::look() {
  const Timestamp now = clock_.steady();
  bool changed = false;
  for (std::size_t actor = shared::restorer_actor; actor < pulses_.size(); ++actor) {
    Watched& watched = watched_[actor];
    const bool hung = hangs(actor);
    const std::uint64_t steps = pulses_[actor].steps;
    const bool busy = pulses_[actor].busy;
    if (!busy || steps != watched.steps) watched = {.steps = steps};
    if (busy && (watched.looks == 0 || (now >= watched.look_at && !hung))) {
      ++watched.looks;
      watched.look_at = after(now, interval_);
    } else if (now >= watched.look_at) {
      watched.look_at = after(now, interval_);
    }
    changed = changed || hung != hangs(actor);
  }
  return changed;
}

bool Watchdog::any_hangs() const {
  return std::ranges::any_of(watched_,
                             [](const Watched& each) { return each.looks > looks_per_limit; });
}

Timestamp Watchdog::deadline() const {
  return std::ranges::min(watched_, {}, &Watched::look_at).look_at;
}

}  // namespace weir::coordination
