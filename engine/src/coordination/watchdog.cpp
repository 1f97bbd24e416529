#include "coordination/watchdog.hpp"

#include <algorithm>

namespace weir::coordination {

Watchdog::Watchdog(std::span<const shared::ActorActivity> activities, Clock& clock, Duration limit)
    : activities_(activities),
      clock_(clock),
      interval_(limit / checks_per_limit),
      watched_(activities.size()) {}

bool Watchdog::check() {
  const Timestamp now = clock_.steady();
  bool changed = false;
  for (std::size_t actor = shared::restorer_actor; actor < activities_.size(); ++actor) {
    Watched& watched = watched_[actor];
    const bool hung = hangs(actor);
    const std::uint64_t steps = activities_[actor].steps;
    const bool busy = activities_[actor].busy;
    if (!busy || steps != watched.steps) watched = {.steps = steps};
    const bool is_due = now >= watched.check_at;
    const bool counts = busy && (watched.checks == 0 || (is_due && !hung));
    if (counts) ++watched.checks;
    if (counts || is_due) watched.check_at = after(now, interval_);
    changed = changed || hung != hangs(actor);
  }
  return changed;
}

bool Watchdog::any_hangs() const {
  return std::ranges::any_of(watched_,
                             [](const Watched& each) { return each.checks > checks_per_limit; });
}

Timestamp Watchdog::deadline() const {
  return std::ranges::min(watched_, {}, &Watched::check_at).check_at;
}

}  // namespace weir::coordination
