#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "coordination/upgrade/changes.hpp"

namespace weir::coordination {
namespace {

std::set<std::string> stores_and_outputs(const Footprint& footprint) {
  std::set<std::string> all;
  for (const auto& [name, store] : footprint.stores) all.insert(Footprint::Filter::store(name));
  for (const auto& [name, topic] : footprint.outputs) all.insert(Footprint::Filter::topic(name));
  return all;
}

// Generated names shift, so filters are counted, and not matched by name.
bool has_more_filters(const std::string& fed, const Footprint& before, const Footprint& after) {
  const auto was_one = [&](const auto& named) {
    const auto& [name, filter] = named;
    const bool is_something_else =
        after.nodes.contains(name) && !after.table_filters.contains(name);
    return filter.feeds.contains(fed) && (filter.certain || !is_something_else);
  };
  const auto is_one = [&](const auto& named) {
    return named.second.certain && named.second.feeds.contains(fed);
  };
  return std::ranges::count_if(after.table_filters, is_one) >
         std::ranges::count_if(before.table_filters, was_one);
}

}  // namespace

void compare_filters(const Footprint& before, const Footprint& after, Changes& changes) {
  const std::set<std::string> existing = stores_and_outputs(before);
  for (const auto& [name, filter] : after.table_filters) {
    if (!filter.certain) continue;
    const auto namesake = before.table_filters.find(name);
    std::vector<std::string> stale;
    for (const std::string& fed : filter.feeds) {
      if (namesake != before.table_filters.end() && namesake->second.feeds.contains(fed)) continue;
      if (existing.contains(fed) && has_more_filters(fed, before, after)) stale.push_back(fed);
    }
    if (stale.empty()) continue;
    changes.push_back(
        {Harm::warning, "table_filter", name,
         fmt::format("filter '{}' is new on a table. The rows that the old version sent to {} stay "
                     "there, even those that it rejects, and a later update that it rejects too "
                     "sends no delete. Reset the application, or send the filtered table to a new "
                     "place.",
                     name, fmt::join(stale, " and "))});
  }
}

}  // namespace weir::coordination
