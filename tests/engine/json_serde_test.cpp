#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "weir/json.hpp"
#include "weir/random.hpp"

namespace weir::json_test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// What is written for the value that `text` is read as, or else the error.
template <class T>
std::string reread(const std::string& text) {
  static const Serde<T> serde = json_serde<T>();
  try {
    return json(serde.deserialize(text)).dump();
  } catch (const SerdeError& error) {
    return std::string("refused: ") + error.what();
  }
}

// It is read from "n", and written to "n" or to "m".
template <class T, char name>
struct Field {
  T n{};

  friend void from_json(const json& from, Field& field) { from.at("n").get_to(field.n); }
  friend void to_json(json& to, const Field& field) { to[std::string(1, name)] = field.n; }
};

template <class T>
void expect_fit(std::initializer_list<const char*> fitting,
                std::initializer_list<const char*> not_fitting) {
  const auto outcomes = [](const std::string& number) {
    const std::string record = R"({"n":)" + number + R"(,"ignored":[19,0,1,0.5,3e9,true]})";
    return std::vector{reread<Field<T, 'n'>>(record), reread<Field<T, 'm'>>(record)};
  };
  for (const char* number : fitting)
    EXPECT_THAT(outcomes(number), testing::Each(Not(StartsWith("refused")))) << number;
  for (const char* number : not_fitting)
    EXPECT_THAT(outcomes(number), testing::Each(StartsWith("refused: n: "))) << number;
}

TEST(JsonSerde, AnIntegerTakesOnlyWholeNumbersInItsRange) {
  expect_fit<int>(
      {"0", "-0", "2.0", "1e3", "2147483647", "-2147483648", "-2147483648.0"},
      {"3000000000", "2147483648", "-2147483649", "4294967296", "19.99", "-0.5", "0.5", "3e9",
       "1e300", "1e-400", "true", "false", "123456789012345678901", "100000000000000000000",
       "1.00000000000000000001", "16777216.5", "18446744073709551615"});
  expect_fit<unsigned>({"4294967295", "4e9"}, {"-1", "-1.0", "4294967296", "5e9"});
  expect_fit<std::uint8_t>({"255"}, {"256", "-1", "300.0"});
  expect_fit<std::int16_t>({"-32768"}, {"32768", "1e10"});
  expect_fit<std::int64_t>(
      {"9223372036854775807", "-9223372036854775808", "9007199254740993", "1e18"},
      {"9223372036854775808", "-9223372036854775809", "1e19", "9007199254740993.0", "1.5"});
  expect_fit<std::uint64_t>({"18446744073709551615"}, {"-1", "18446744073709551616", "1e20"});
}

TEST(JsonSerde, AFloatingPointTypeRoundsDecimalsButNotIntegers) {
  expect_fit<float>({"19.99", "0.1", "16777216", "3.4028235e38", "1e-40", "3.14159265358979323846"},
                    {"1e300", "-1e39", "1e-60", "16777217", "true"});
  expect_fit<double>(
      {"19.99", "9007199254740992", "1e300", "5e-324", "3.14159265358979323846",
       "1152921504606847000", "100000000000000000000"},
      {"9007199254740993", "9223372036854775807", "123456789012345678901", "1e400", "1e-400"});
}

enum class Level : std::uint8_t { low, high };

TEST(JsonSerde, AnEnumTakesOnlyWhatItsTypeHolds) { expect_fit<Level>({"1"}, {"257", "1.5"}); }

struct Line {
  int count = 0;
  std::optional<int> discount;
};
void from_json(const json& from, Line& line) {
  from.at("count").get_to(line.count);
  if (from.contains("discount")) line.discount = from.at("discount").get<int>();
}
void to_json(json& to, const Line& line) {
  to["count"] = line.count;
  if (line.discount) to["discount"] = *line.discount;
}

TEST(JsonSerde, NamesTheFieldAtAnyDepth) {
  using Orders = std::map<std::string, std::vector<Line>>;
  EXPECT_EQ(reread<Orders>(R"({"a": [{"count": 1}, {"count": 2, "discount": 19.99}]})"),
            "refused: a[1].discount: the number is not whole, and its type is an integer");
  EXPECT_EQ(reread<std::vector<std::vector<int>>>("[[1], [2, 3000000000]]"),
            "refused: [1][1]: the number is outside the range of its type");
  EXPECT_EQ(reread<std::set<int>>("[7, 300, -2]"), "[-2,7,300]");
  EXPECT_THAT(reread<std::set<int>>("[7, 3000000000, 2]"), StartsWith("refused: [1]: "));
}

TEST(JsonSerde, IgnoresWhatTheTypeIgnores) {
  EXPECT_EQ((reread<Field<int, 'm'>>(
                R"({"n": 19, "m": 19.99, "a": 275, "b": 123456789012345678901, "c": 1e-400})")),
            R"({"m":19})");
  EXPECT_EQ((reread<Field<int, 'n'>>(R"({"n": 123456789012345678901, "n": 1})")), R"({"n":1})");
}

template <int (*convert)(const json&)>
struct Converted {
  int n = 0;

  friend void from_json(const json& from, Converted& to) { to.n = convert(from); }
  friend void to_json(json& to, const Converted& from) { to = from.n; }
};

int in_cents(const json& price) { return static_cast<int>(std::lround(price.get<double>() * 100)); }
int rounded(const json& number) { return static_cast<int>(std::lround(number.get<double>())); }
int truncated(const json& number) { return static_cast<int>(std::fmod(number.get<double>(), 1e6)); }
int clamped(const json& number) { return std::clamp(number.get<int>(), 0, 255); }
int in_degrees(const json& number) { return number.get<int>() % 360; }
int from_flag(const json& flag) { return flag.get<bool>() ? 1 : 0; }
int year(const json& number) {
  if (number.get<int>() < 1900) throw SerdeError("too early");
  return number.get<int>();
}

TEST(JsonSerde, LeavesConversionsThatATypeMakesOnPurpose) {
  EXPECT_EQ(reread<Converted<in_cents>>("19.99"), "1999");
  EXPECT_EQ(reread<Converted<in_cents>>("0.001"), "0");
  EXPECT_EQ(reread<Converted<rounded>>("19.2"), "19");
  EXPECT_EQ(reread<Converted<truncated>>("19.99"), "19");
  for (const char* number : {"511", "511.0", "300"})
    EXPECT_EQ(reread<Converted<clamped>>(number), "255");
  EXPECT_EQ(reread<Converted<clamped>>("-256"), "0");
  EXPECT_EQ(reread<Converted<in_degrees>>("11527"), "7");
  EXPECT_EQ(reread<Converted<from_flag>>("true"), "1");
}

TEST(JsonSerde, SeesACastInATypeThatChecksItsInput) {
  EXPECT_EQ(reread<Converted<year>>("2001"), "2001");
  EXPECT_THAT(reread<Converted<year>>("2001.5"), HasSubstr("not whole"));
  EXPECT_THAT(reread<Converted<year>>("4294969297"), HasSubstr("outside the range"));
}

int conversions = 0;
int counted(const json& number) {
  ++conversions;
  return rounded(number);
}

TEST(JsonSerde, ConvertsEachItemOfALongListOnlyAFewTimes) {
  const std::size_t items = 2000;
  reread<std::vector<Converted<counted>>>(json(std::vector(items, 7)).dump());
  EXPECT_EQ(std::exchange(conversions, 0), items);
  reread<std::vector<Converted<counted>>>(json(std::vector(items, 7.25)).dump());
  EXPECT_LT(std::exchange(conversions, 0), 20 * items);
}

TEST(JsonSerde, ADocumentKeepsEachNumberOrRefusesIt) {
  for (const char* number : {"18446744073709551615", "-9223372036854775808", "0.1", "1e+300"})
    EXPECT_EQ(reread<json>(number), number);
  for (const char* number :
       {"0.10000000000000001", "0.1000000000000000055511", "0.100000000000000000"})
    EXPECT_EQ(reread<json>(number), "0.1");
  for (const std::string number : {"123456789012345678901", "1e400", "1e-400", "99999999999999.99",
                                   "9007199254740993.0", "0.12345678901234567890"}) {
    EXPECT_THAT(reread<json>(R"({"n":)" + number + "}"), StartsWith("refused: n: "));
    EXPECT_THAT((reread<Field<json, 'n'>>(R"({"n":)" + number + "}")), StartsWith("refused: n: "));
  }
}

TEST(JsonSerde, ReadsEveryDoubleThatItWrites) {
  Random random(1);
  const Serde<json> serde = json_serde<json>();
  for (int i = 0; i < 20'000; ++i) {
    const int exponent = static_cast<int>(random.below(120)) - 90;
    const json number = std::ldexp(static_cast<double>(random.next() >> 11), exponent);
    ASSERT_EQ(serde.deserialize(serde.serialize(number)), number);
  }
}

TEST(JsonSerde, RefusesToWriteWhatIsNotFinite) {
  using Limits = std::numeric_limits<double>;
  for (const double number : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
    const auto write = [&] {
      json_serde<Field<std::vector<double>, 'n'>>().serialize({{1, number}});
    };
    EXPECT_THAT(write, testing::ThrowsMessage<SerdeError>(StartsWith("n[1]: JSON cannot hold")));
  }
}

TEST(JsonSerde, BoundsNesting) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  const Serde<json> serde = json_serde<json>();
  EXPECT_EQ(serde.serialize(serde.deserialize(nested(512))), nested(512));
  for (const std::size_t depth : {513U, 200'000U}) {
    EXPECT_THAT(reread<json>(nested(depth)), HasSubstr("limit of 512 levels"));
    EXPECT_THAT(reread<std::vector<json>>(nested(depth)), HasSubstr("limit of 512 levels"));
    EXPECT_THROW(serde.serialize(json::parse(nested(depth))), SerdeError);
  }
}

TEST(JsonSerde, ItsErrorsDoNotQuoteTheRecord) {
  for (const char* text : {R"({"n": "4111 1111)", R"({"n": 4111111111111111})"})
    EXPECT_THAT((reread<Field<int, 'n'>>(text)),
                testing::AllOf(StartsWith("refused"), Not(HasSubstr("4111"))));
}

}  // namespace
}  // namespace weir::json_test
