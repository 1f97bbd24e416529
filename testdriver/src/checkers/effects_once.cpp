#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "checkers/checkers.hpp"

namespace weir::checkers {
namespace {

struct Calls {
  std::int64_t effects = 0;
  bool answered = false;
  std::set<std::string_view> keys;
};

}  // namespace

void check_effects_once(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string_view, std::string_view>, Calls> by_id;
  for (const journal::Journal::Call& call : evidence.journal.calls) {
    Calls& calls = by_id[{call.name, call.id}];
    calls.effects += call.took_effect ? 1 : 0;
    calls.answered = calls.answered || !call.error;
    if (call.idempotency_key) calls.keys.insert(*call.idempotency_key);
  }
  const std::int64_t repeats = evidence.checks.effect_repeats.value_or(0);
  for (const auto& [effect, calls] : by_id) {
    const auto& [name, id] = effect;
    if (calls.effects == 0 && calls.answered) {
      findings.fail(Property::effects_once, fmt::format("{} never", name),
                    fmt::format("'{}' never took effect for {}: its idempotency key {} had been "
                                "used for another id",
                                name, id, fmt::join(calls.keys, ", ")));
    }
    if (calls.effects - 1 <= repeats) continue;
    findings.fail(
        Property::effects_once, std::string(name),
        fmt::format("'{}' took effect {} times for {}, and may do so {}{}", name, calls.effects, id,
                    repeats == 0 ? "only once" : fmt::format("{} times", repeats + 1),
                    calls.keys.empty() ? ""
                                       : fmt::format("; its idempotency keys were {}",
                                                     fmt::join(calls.keys, ", "))));
  }
}

}  // namespace weir::checkers
