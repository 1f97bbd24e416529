#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "checkers/checkers.hpp"

namespace weir::checkers {
namespace {

struct Metrics {
  std::int64_t effects = 0;
  bool answered = false;
  std::set<std::string_view> keys;
};

}  // namespace

void check_effects_once(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string_view, std::string_view>, Metrics> worker_metrics;
  for (const journal::Journal::Call& call : evidence.journal.calls) {
    Metrics& metrics = worker_metrics[{call.name, call.id}];
    metrics.effects += call.took_effect ? 1 : 0;
    metrics.answered = metrics.answered || !call.error;
    if (call.idempotency_key) metrics.keys.insert(*call.idempotency_key);
  }
  const std::int64_t repeats = evidence.checks.effect_repeats.value_or(0);
  for (const auto& [call, metrics] : worker_metrics) {
    const auto& [name, id] = call;
    if (metrics.effects == 0 && metrics.answered) {
      findings.fail({Property::effects_once, fmt::format("{} never", name),
                     fmt::format("'{}' never took effect for {}: its idempotency key {} had been "
                                 "used for another id",
                                 name, id, fmt::join(metrics.keys, ", "))});
    }
    if (metrics.effects - 1 <= repeats) continue;
    findings.fail(
        {Property::effects_once, std::string(name),
         fmt::format("'{}' took effect {} times for {}, and may do so {}{}", name, metrics.effects,
                     id, repeats == 0 ? "only once" : fmt::format("{} times", repeats + 1),
                     metrics.keys.empty() ? ""
                                          : fmt::format("; its idempotency keys were {}",
                                                        fmt::join(metrics.keys, ", ")))});
  }
}

}  // namespace weir::checkers
