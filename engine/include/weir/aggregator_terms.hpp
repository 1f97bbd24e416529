// The terms of an Aggregator: when a group ends, and what it gives. None needs a topology, so a
// condition can be tested by itself:
//
//   using When = weir::Condition<Order>;
//   const When ready = When::all_of({"Created", "Paid"}) || When::marker("Waived");
//   EXPECT_FALSE(ready({.count = 1, .types = {"Paid"}}));
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weir/detail/processing.hpp"
#include "weir/errors.hpp"

namespace weir {

// The input of a condition: a group, including its newest event.
template <class A>
struct OpenGroup {
  // The number of events, not counting duplicates.
  std::int64_t count = 0;
  // The types of those events, from AggregatorSpec::event_type.
  std::set<std::string> types;
  A value{};
};

template <class A>
class Condition {
 public:
  // Never holds.
  Condition() = default;

  // Holds once the group has that many events. Throws TopologyError for fewer than 1.
  static Condition count(std::int64_t at_least) {
    if (at_least < 1) throw TopologyError("Condition::count() needs at least 1 event");
    return {[at_least](const OpenGroup<A>& group) { return group.count >= at_least; }, false};
  }
  // Holds once the group has an event of each type. Throws TopologyError if there is no type.
  static Condition all_of(std::set<std::string> types) {
    if (types.empty()) throw TopologyError("Condition::all_of() needs at least one type");
    return {[types = std::move(types)](const OpenGroup<A>& group) {
              return std::ranges::includes(group.types, types);
            },
            true};
  }
  // Holds once the group has an event of that type.
  static Condition marker(std::string type) { return all_of({std::move(type)}); }
  // Holds while the group's value passes `predicate`, which must not be empty.
  static Condition holds(std::function<bool(const A&)> predicate) {
    if (!predicate) throw TopologyError("Condition::holds() needs a function");
    return {[predicate = std::move(predicate)](const OpenGroup<A>& group) {
              return predicate(group.value);
            },
            false};
  }

  bool operator()(const OpenGroup<A>& group) const { return inner_.test && inner_.test(group); }

  friend Condition operator&&(const Condition& a, const Condition& b) {
    return {[a, b](const OpenGroup<A>& group) { return a(group) && b(group); },
            a.inner_.reads_types || b.inner_.reads_types};
  }
  friend Condition operator||(const Condition& a, const Condition& b) {
    return {[a, b](const OpenGroup<A>& group) { return a(group) || b(group); },
            a.inner_.reads_types || b.inner_.reads_types};
  }
  friend Condition operator!(const Condition& a) {
    return {[a](const OpenGroup<A>& group) { return !a(group); }, a.inner_.reads_types};
  }

 private:
  friend struct detail::Access;

  Condition(std::function<bool(const OpenGroup<A>&)> test, bool reads_types)
      : inner_{std::move(test), reads_types} {}

  struct Parts {
    std::function<bool(const OpenGroup<A>&)> test;
    bool reads_types = false;
  };
  Parts inner_;
};

enum class Since : bool { first_event, last_event };

// The clock must be named, since neither suits every use: stream time stands still on a quiet
// input, and the wall clock gives other results when the input is read again.
struct Timeout {
  Timeout() = default;
  Timeout(Duration period, Since start, TimeDomain domain)
      : after(period), since(start), clock(domain) {}

  Duration after{0};
  Since since = Since::first_event;
  TimeDomain clock = TimeDomain::stream_time;
};

// How long a closed group is remembered. After that, an event with its key opens a new one.
struct Retention {
  Retention() = default;
  Retention(Duration period, TimeDomain domain) : after(period), clock(domain) {}

  Duration after{0};
  TimeDomain clock = TimeDomain::stream_time;
};

// What becomes of a new event for a closed group.
enum class Stragglers : bool { drop, correct };

// Each group gets exactly one result of kind `finalized` or `timeout`.
enum class ResultKind : std::uint8_t { update, finalized, timeout, correction };

// `overflowed` means that the group reached max_events or max_bytes. The values are stored by
// number.
enum class GroupStatus : std::uint8_t { open, completed, failed, timed_out, overflowed };

std::string_view to_string(ResultKind kind);
std::string_view to_string(GroupStatus status);

template <class A>
struct Aggregated {
  ResultKind kind = ResultKind::update;
  // A correction keeps the status that the group closed with.
  GroupStatus status = GroupStatus::open;
  // How many events `value` includes.
  std::int64_t count = 0;
  A value{};

  friend bool operator==(const Aggregated& a, const Aggregated& b)
    requires(detail::compares_by_value<A>())
  {
    return a.kind == b.kind && a.status == b.status && a.count == b.count && a.value == b.value;
  }
};

namespace detail {

// These throw SerdeError.
ResultKind result_kind_named(std::string_view name);
GroupStatus group_status_named(std::string_view name);

}  // namespace detail

// With <weir/json.hpp>, these give a default serde wherever A has a JSON form.
template <class Json, class A>
  requires std::is_constructible_v<Json, const A&>
void to_json(Json& json, const Aggregated<A>& result) {
  json["kind"] = std::string(to_string(result.kind));
  json["status"] = std::string(to_string(result.status));
  json["count"] = result.count;
  json["value"] = result.value;
}

template <class Json, class A>
void from_json(const Json& json, Aggregated<A>& result) {
  result.kind = detail::result_kind_named(json.at("kind").template get<std::string>());
  result.status = detail::group_status_named(json.at("status").template get<std::string>());
  result.count = json.at("count").template get<std::int64_t>();
  result.value = json.at("value").template get<A>();
}

}  // namespace weir
