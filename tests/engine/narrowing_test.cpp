// Which functions an aggregation refuses. narrowing_verbs.py shows that each verb asks.
#include <cstdint>
#include <functional>
#include <string>

#include "weir/functions.hpp"
#include "weir/json.hpp"

namespace weir::detail::narrowing_test {
namespace {

using Key = std::string;
using Long = std::int64_t;
using Short = std::int16_t;

template <class V, class A, class F>
constexpr bool refused(const F& /*aggregator*/) {
  static_assert(Aggregator<F, Key, V, A>);
  return AggregatorNarrowsResult<F, Key, V, A> || AggregatorNarrowsAggregate<F, Key, V, A> ||
         AggregatorNarrowsValue<F, Key, V, A>;
}

template <class V, class F>
constexpr bool refused_reducer(const F& /*reducer*/) {
  return ReducerNarrowsResult<F, V> || ReducerNarrowsArgument<F, V>;
}

constexpr auto add = [](const auto&, const auto& value, const auto& sum) { return sum + value; };
static_assert(refused<double, int>(add));
static_assert(refused<double, double>([](const Key&, double value, int sum) {
  return sum + value;
}));
static_assert(refused<Long, int>(add));
static_assert(refused<double, float>(add));
static_assert(refused<double, Long>(add));
static_assert(refused<int, Short>(add));
static_assert(!refused<Short, Short>(add));
static_assert(!refused<int, Long>(add));
static_assert(!refused<Long, double>(add));
static_assert(!refused<Key, Key>(add));

template <class V, class A, class Result = A>
constexpr auto typed = [](const Key&, const V&, const A& sum) -> Result { return sum; };
static_assert(refused<double, int>(typed<double, double>));
static_assert(refused<double, double>(typed<int, double>));
static_assert(refused<Long, Long>(typed<int, Long>));
static_assert(refused<Long, Long>(typed<Long, int>));
static_assert(refused<int, int>(typed<int, unsigned>));
static_assert(refused<int, int>(typed<int, int, nlohmann::json>));
static_assert(refused<int, std::optional<int>>(typed<int, std::optional<double>>));
static_assert(refused<std::optional<double>, int>(typed<std::optional<int>, int>));
static_assert(refused<int, std::pair<int, int>>(typed<int, std::pair<double, int>>));
static_assert(refused<int, std::pair<double, int>>(typed<int, std::pair<int, int>>));
static_assert(!refused<Long, double>(typed<double, double>));
static_assert(!refused<double, int>(typed<double, int>));
static_assert(!refused<int, std::optional<Long>>(typed<std::optional<int>, std::optional<Long>>));
static_assert(!refused<int, std::pair<double, int>>(typed<int, std::pair<double, int>>));
static_assert(!refused<double, nlohmann::json>(typed<nlohmann::json, nlohmann::json>));
static_assert(!refused<int, std::chrono::seconds>(typed<int, std::chrono::seconds>));

static_assert(refused<double, double>([](const auto&, const auto& value, int sum) {
  return sum + value;
}));
static_assert(refused<double, double>([](const auto&, int value, auto sum) {
  return sum + value;
}));
static_assert(!refused<Key, Long>([](const auto&, const auto& text, auto sum) {
  return sum + text.size();
}));
static_assert(!refused<int, bool>([](const Key&, int value, bool seen) {
  return seen || value > 0;
}));

struct Overloaded {
  int operator()(const Key& /*key*/, int value, int sum) const { return sum + value; }
  double operator()(const Key& /*key*/, double value, double sum) const { return sum + value; }
};
static_assert(!refused<double, double>(Overloaded()));

static_assert(refused_reducer<Long>([](int a, Long b) { return a + b; }));
static_assert(refused_reducer<double>([](double a, int b) { return a + b; }));
static_assert(refused_reducer<int>([](int a, int b) { return (a + b) / 2.0; }));
static_assert(!refused_reducer<Short>(std::plus<>()));
static_assert(!refused_reducer<float>([](auto a, auto b) { return a + b; }));

}  // namespace
}  // namespace weir::detail::narrowing_test
