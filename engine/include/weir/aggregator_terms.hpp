// The terms of an Aggregator: when a group ends, and what comes of it. None needs a topology, so a
// condition can be tested by itself:
//
//   using When = weir::Condition<Order>;
//   const When ready = When::all_of({"Created", "Paid"}) || When::marker("Waived");
//   EXPECT_FALSE(ready({.count = 1, .types = {"Paid"}}));
#pragma once

#include <algorithm>
#include <cstddef>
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

// What a condition is asked about: a group, with its newest event in it.
template <class A>
struct OpenGroup {
  // Without duplicates.
  std::int64_t count = 0;
  // What AggregatorSpec::event_type has said of them.
  std::set<std::string> types;
  A value{};
};

template <class A>
class Condition {
 public:
  // Never holds.
  Condition() = default;

  // These four throw TopologyError for what would hold of every group, or is empty.
  static Condition count(std::int64_t at_least) {
    if (at_least < 1) throw TopologyError("Condition::count() needs at least 1 event");
    return {[at_least](const OpenGroup<A>& group) { return group.count >= at_least; }, false};
  }
  static Condition all_of(std::set<std::string> types) {
    if (types.empty()) throw TopologyError("Condition::all_of() needs at least one type");
    return {[types = std::move(types)](const OpenGroup<A>& group) {
              return std::ranges::includes(group.types, types);
            },
            true};
  }
  // From the first event of that type on.
  static Condition marker(std::string type) { return all_of({std::move(type)}); }
  static Condition holds(std::function<bool(const A&)> predicate) {
    if (!predicate) throw TopologyError("Condition::holds() needs a function");
    return {[predicate = std::move(predicate)](const OpenGroup<A>& group) {
              return predicate(group.value);
            },
            false};
  }

  bool operator()(const OpenGroup<A>& group) const { return test_ && test_(group); }

  friend Condition operator&&(const Condition& a, const Condition& b) {
    return {[a, b](const OpenGroup<A>& group) { return a(group) && b(group); },
            a.reads_types_ || b.reads_types_};
  }
  friend Condition operator||(const Condition& a, const Condition& b) {
    return {[a, b](const OpenGroup<A>& group) { return a(group) || b(group); },
            a.reads_types_ || b.reads_types_};
  }
  friend Condition operator!(const Condition& a) {
    return {[a](const OpenGroup<A>& group) { return !a(group); }, a.reads_types_};
  }

  // For Weir's own use.
  bool reads_types() const { return reads_types_; }

 private:
  Condition(std::function<bool(const OpenGroup<A>&)> test, bool reads_types)
      : test_(std::move(test)), reads_types_(reads_types) {}

  std::function<bool(const OpenGroup<A>&)> test_;
  bool reads_types_ = false;
};

enum class Since : bool { first_event, last_event };

// There is no default clock, since neither is safe for all: stream time stands still on a quiet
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

// A group has one result that is `finalized` or a `timeout`.
enum class ResultKind : std::uint8_t { update, finalized, timeout, correction };

// Stored by number. One that has `overflowed` reached a bound on its size.
enum class GroupStatus : std::uint8_t { open, completed, failed, timed_out, overflowed };

std::string_view to_string(ResultKind kind);
std::string_view to_string(GroupStatus status);

template <class A>
struct Aggregated {
  ResultKind kind = ResultKind::update;
  // A correction does not change it.
  GroupStatus status = GroupStatus::open;
  // Of the events in `value`.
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
