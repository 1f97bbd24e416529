#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "properties/checkers.hpp"

namespace weir {
namespace {

struct Tally {
  std::int64_t effects = 0;
  bool answered = false;
  std::set<std::string_view> keys;
};

}  // namespace

void check_effects_once(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string_view, std::string_view>, Tally> tallies;
  for (const sim::Journal::Call& call : evidence.journal.calls) {
    Tally& tally = tallies[{call.name, call.id}];
    tally.effects += call.took_effect ? 1 : 0;
    tally.answered = tally.answered || !call.error;
    if (call.idempotency_key) tally.keys.insert(*call.idempotency_key);
  }
  const std::int64_t repeats = evidence.checks.effect_repeats.value_or(0);
  for (const auto& [call, tally] : tallies) {
    const auto& [name, id] = call;
    if (tally.effects == 0 && tally.answered) {
      findings.fail({Property::effects_once, fmt::format("{} never", name),
                     fmt::format("'{}' never took effect for {}: its idempotency key {} had been "
                                 "used for another id",
                                 name, id, fmt::join(tally.keys, ", "))});
    }
    if (tally.effects - 1 <= repeats) continue;
    findings.fail(
        {Property::effects_once, std::string(name),
         fmt::format("'{}' took effect {} times for {}, and may do so {}{}", name, tally.effects,
                     id, repeats == 0 ? "only once" : fmt::format("{} times", repeats + 1),
                     tally.keys.empty() ? ""
                                        : fmt::format("; its idempotency keys were {}",
                                                      fmt::join(tally.keys, ", ")))});
  }
}

}  // namespace weir
