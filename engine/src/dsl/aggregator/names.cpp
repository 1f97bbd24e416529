// How an Aggregator's results are spelled.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "weir/aggregator_terms.hpp"

namespace weir {
namespace {

constexpr auto kinds =
    std::to_array<std::string_view>({"update", "finalized", "timeout", "correction"});
constexpr auto statuses =
    std::to_array<std::string_view>({"open", "completed", "failed", "timed_out", "overflowed"});

template <class Enum>
Enum named(std::string_view name, std::span<const std::string_view> names, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw SerdeError(fmt::format("a string is no {}", what));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_string(ResultKind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

std::string_view to_string(GroupStatus status) {
  return statuses.at(static_cast<std::size_t>(status));
}

ResultKind detail::result_kind_named(std::string_view name) {
  return named<ResultKind>(name, kinds, "kind of result");
}

GroupStatus detail::group_status_named(std::string_view name) {
  return named<GroupStatus>(name, statuses, "status of a group");
}

}  // namespace weir
