#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/store_content.hpp"

namespace weir::checkers {
namespace {

void check_age(const Evidence& evidence, const StoreSpec& store, const StoreContent& content,
               Duration budget, Findings& findings) {
  if (content.empty()) return;
  const auto [oldest, latest] = std::ranges::minmax_element(
      content, {}, [](const auto& entry) { return entry.second.timestamp; });
  const Timestamp from = oldest->second.timestamp;
  const Timestamp to = latest->second.timestamp;
  if (to - from <= budget.count()) return;
  findings.fail(Property::bounded_state, "age in " + store.name,
                fmt::format("store '{}' still has key {} from time {} beside one from time {}: it "
                            "is {} ms old, and the budget is {} ms",
                            store.name, evidence.print(oldest->first, store.key->format()), from,
                            to, to - from, budget.count()));
}

void check_store(const Evidence& evidence, StoreId id, const StateBudget& budget,
                 Findings& findings) {
  const StoreSpec& store = evidence.layout.store(id);
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  for (const auto& [partition, content] : current_content(evidence, id)) {
    if (budget.age) check_age(evidence, store, content, *budget.age, findings);
    entries += std::ssize(content);
    for (const auto& [key, entry] : content)
      bytes += std::ssize(key) + std::ssize(entry.view().value.value_or(""));
  }
  const auto require = [&](std::int64_t amount, std::optional<std::int64_t> most,
                           const char* unit) {
    if (amount <= most.value_or(amount)) return;
    findings.fail(Property::bounded_state, fmt::format("{} in {}", unit, store.name),
                  fmt::format("store '{}' holds {} {}, and the budget is {}", store.name, amount,
                              unit, most.value_or(0)));
  };
  require(entries, budget.entries, "entries");
  require(bytes, budget.bytes, "bytes");
}

}  // namespace

void check_bounded_state(const Evidence& evidence, Findings& findings) {
  for (const auto& [name, budget] : evidence.checks.state) {
    if (const auto store = evidence.layout.graph().store_named(name))
      check_store(evidence, *store, budget, findings);
  }
}

}  // namespace weir::checkers
