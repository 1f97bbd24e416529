#include <fmt/format.h>

#include <map>

#include "properties/checkers.hpp"

namespace weir {

void check_effects_once(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string_view, std::string_view>, std::int64_t> times;
  for (const sim::Journal::Call& call : evidence.journal.calls) {
    if (call.took_effect) ++times[{call.name, call.id}];
  }
  const std::int64_t repeats = evidence.checks.effect_repeats.value_or(0);
  for (const auto& [call, count] : times) {
    if (count - 1 <= repeats) continue;
    findings.fail({Property::effects_once, std::string(call.first),
                   fmt::format("'{}' took effect {} times for {}, and may do so {}", call.first,
                               count, call.second,
                               repeats == 0 ? "only once" : fmt::format("{} times", repeats + 1))});
  }
}

}  // namespace weir
