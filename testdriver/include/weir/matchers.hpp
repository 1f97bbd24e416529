// GoogleTest matchers for the test drivers, and printers for their records:
//
//   EXPECT_THAT(counts.read(), ElementsAre(IsRecord(InWindow("ada", 0s, 10s), 2, 7s)));
//   EXPECT_THAT(counts.table(), IsTable(Counts{{"ada", 2}, {"bob", 1}}));
//   EXPECT_THAT(driver, HoldsProperties());
//
// A key or a value can be given as a matcher too. Include this in every file that compares records,
// so that all print them alike. A type whose default serde writes JSON is printed as that.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <concepts>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include "weir/test_driver.hpp"

namespace weir {

namespace detail {

template <class T>
std::string printed(const T& value) {
  if constexpr (HasDefaultSerde<T> && !std::is_arithmetic_v<T>) {
    const Serde<T> serde = default_serde<T>();
    if (serde.format().encoding == Encoding::json) return serde.serialize(value);
  }
  return ::testing::PrintToString(value);
}

template <class T>
std::string printed(const std::optional<T>& value) {
  return value ? printed(*value) : "null";
}

}  // namespace detail

inline void PrintTo(const Window& window, std::ostream* out) {
  *out << '[' << window.start << ", " << window.end << ')';
}

inline void PrintTo(const Header& header, std::ostream* out) {
  *out << header.name << ": " << detail::printed(header.value);
}

template <class K>
void PrintTo(const Windowed<K>& windowed, std::ostream* out) {
  *out << detail::printed(windowed.key) << '@';
  PrintTo(windowed.window, out);
}

template <class K, class V>
void PrintTo(const TestRecord<K, V>& record, std::ostream* out) {
  *out << detail::printed(record.key) << " = " << detail::printed(record.value) << " at "
       << record.timestamp;
  if (!record.headers.empty()) *out << " with " << ::testing::PrintToString(record.headers);
}

inline void PrintTo(const TopologyTestDriver& driver, std::ostream* out) {
  *out << "a driver at " << driver.wall_clock() << " ms";
}
inline void PrintTo(const ClusterDriver& driver, std::ostream* out) {
  PrintTo(static_cast<const TopologyTestDriver&>(driver), out);
}

namespace detail {

// An expected key or value: std::nullopt, what it must equal, or a matcher.
template <class T>
class PartMatcher {
 public:
  explicit PartMatcher(std::nullopt_t /*null*/) {}
  explicit PartMatcher(const decltype(::testing::_)& /*anything*/)
      : matcher_(::testing::A<const T&>()), description_("anything") {}
  template <class Expected>
  explicit PartMatcher(const std::optional<Expected>& expected) {
    if (expected) *this = PartMatcher(*expected);
  }

  template <class Expected>
  explicit PartMatcher(const Expected& expected) {
    if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<Expected>) {
      // Compared as they are: 1.9 must not be cut down to match a count of 1.
      static_assert(std::is_same_v<T, bool> == std::is_same_v<Expected, bool>,
                    "a number is expected to be a bool, or a bool a number");
      const auto wanted = static_cast<long double>(expected);
      expect(::testing::Truly(
                 [wanted](T actual) { return static_cast<long double>(actual) == wanted; }),
             printed(expected));
    } else if constexpr (std::is_convertible_v<const Expected&, T>) {
      static_assert(std::equality_comparable<T>,
                    "give the type an operator==, or expect a matcher");
      const T& value = expected;
      if (erase(value) != nullptr) expect(::testing::Eq(value), printed(value));
    } else {
      const auto matcher = ::testing::MatcherCast<const T&>(expected);
      expect(matcher, "(" + ::testing::DescribeMatcher<const T&>(matcher) + ")");
    }
  }

  bool matches(const std::optional<T>& part) const {
    return part ? matcher_ && matcher_->Matches(*part) : takes_null_;
  }
  const std::string& description() const { return description_; }

 private:
  void expect(const ::testing::Matcher<const T&>& matcher, std::string description) {
    matcher_ = matcher;
    takes_null_ = false;
    description_ = std::move(description);
  }

  // For what is not null.
  std::optional<::testing::Matcher<const T&>> matcher_;
  bool takes_null_ = true;
  std::string description_ = "null";
};

// A matcher from the words for what it wants, and a function that says what is wrong, if anything.
template <class T>
class Explaining {
 public:
  using is_gtest_matcher = void;

  Explaining(std::string wanted, std::function<std::string(const T&)> objection)
      : wanted_(std::move(wanted)), objection_(std::move(objection)) {}

  bool MatchAndExplain(const T& actual, std::ostream* out) const {
    const std::string objection = objection_(actual);
    if (out != nullptr) *out << objection;
    return objection.empty();
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << wanted_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not " << wanted_; }

 private:
  std::string wanted_;
  std::function<std::string(const T&)> objection_;
};

// Becomes a matcher once the type to match is known, by `make(std::type_identity<Actual>())`.
template <class Make>
struct Deferred {
  template <class Actual>
  operator ::testing::Matcher<Actual>() const {
    return make(std::type_identity<std::remove_cvref_t<Actual>>());
  }

  Make make;
};

template <class Make>
Deferred<Make> deferred(Make make) {
  return {std::move(make)};
}

template <class K, class V>
std::string differences(const std::map<K, V>& actual, const std::map<K, V>& expected) {
  std::string found;
  for (const auto& [key, value] : expected) {
    const auto row = actual.find(key);
    if (row != actual.end() && row->second == value) continue;
    found += "\n  " + printed(key) +
             (row == actual.end() ? " is missing" : " is " + printed(row->second)) +
             ", and should be " + printed(value);
  }
  for (const auto& [key, value] : actual) {
    if (!expected.contains(key))
      found += "\n  " + printed(key) + " is " + printed(value) + ", and should be missing";
  }
  return found;
}

}  // namespace detail

// std::nullopt stands for a null key or value, which no matcher but `_` accepts. With no timestamp,
// any will do.
template <class Key, class Value>
auto IsRecord(Key key, Value value, std::optional<TestTime> timestamp = {}) {
  return detail::deferred([=]<class K, class V>(std::type_identity<TestRecord<K, V>>) {
    const detail::PartMatcher<K> keys(key);
    const detail::PartMatcher<V> values(value);
    return detail::Explaining<TestRecord<K, V>>(
        keys.description() + " = " + values.description() +
            (timestamp ? " at " + std::to_string(timestamp->millis) : ""),
        [=](const TestRecord<K, V>& record) -> std::string {
          if (!keys.matches(record.key)) return "whose key is " + detail::printed(record.key);
          if (!values.matches(record.value))
            return "whose value is " + detail::printed(record.value);
          if (timestamp && record.timestamp != timestamp->millis)
            return "whose timestamp is " + std::to_string(record.timestamp);
          return {};
        });
  });
}

template <class Key>
auto IsDelete(Key key, std::optional<TestTime> timestamp = {}) {
  return IsRecord(std::move(key), std::nullopt, timestamp);
}

// For a Windowed key.
template <class Key>
auto InWindow(Key key, TestTime start, TestTime end) {
  return detail::deferred([=]<class K>(std::type_identity<Windowed<K>>) {
    const detail::PartMatcher<K> keys(key);
    const Window window{start.millis, end.millis};
    return detail::Explaining<Windowed<K>>(
        keys.description() + "@" + ::testing::PrintToString(window),
        [=](const Windowed<K>& actual) -> std::string {
          if (!keys.matches(actual.key)) return "whose key is " + detail::printed(actual.key);
          return actual.window == window
                     ? ""
                     : "whose window is " + ::testing::PrintToString(actual.window);
        });
  });
}

// For a record.
inline auto HasHeader(std::string name, std::optional<Bytes> value) {
  return detail::deferred([wanted = Header{std::move(name), std::move(value)}]<class R>(
                              std::type_identity<R>) {
    return detail::Explaining<R>(
        "a record with the header " + ::testing::PrintToString(wanted), [wanted](const R& record) {
          return std::ranges::count(record.headers, wanted) > 0 ? "" : "which lacks it";
        });
  });
}

// For the table() of an output or a store. A failure lists just the keys that differ.
template <class K, class V>
::testing::Matcher<const std::map<K, V>&> IsTable(const std::map<K, V>& expected) {
  return detail::Explaining<std::map<K, V>>(
      "a table of " + std::to_string(expected.size()) + " given rows",
      [expected](const std::map<K, V>& actual) {
        const std::string found = detail::differences(actual, expected);
        return found.empty() ? found : "in which" + found;
      });
}

// For a driver: see its violation().
inline ::testing::Matcher<const TopologyTestDriver&> HoldsProperties() {
  return detail::Explaining<TopologyTestDriver>(
      "a run in which the built-in properties hold",
      [](const TopologyTestDriver& driver) { return driver.violation().value_or(""); });
}

}  // namespace weir
