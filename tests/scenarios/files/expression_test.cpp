#include "inline/expression.hpp"

#include <nlohmann/json.hpp>

#include "document/json_text.hpp"
#include "document/json_value.hpp"
#include "inline/aggregates.hpp"
#include "scenarios/files/support.hpp"

namespace weir {
namespace {

using nlohmann::json;

// Each case is an expression and its result, for the key "k" and the value below.
void expect_results(std::initializer_list<std::pair<const char*, const char*>> cases) {
  const json value = document::parse_file_json(R"({"n": 7, "list": [10, 20], "a/b~": 1, "": 2})");
  for (const auto& [source, result] : cases) {
    const inlined::Expression expression =
        inlined::read_expression(document::Field(document::parse_file_json(source)));
    EXPECT_EQ(document::spaced_text(expression("k", value)), result) << source;
  }
}

TEST(Expression, ReadsLiteralsAndReferences) {
  expect_results({
      {"null", "null"},
      {R"("$5")", R"("$5")"},
      {R"(["$key"])", R"(["$key"])"},
      {R"({"a": 1})", R"({"a": 1})"},
      {R"({"literal": {"eq": "$key"}})", R"({"eq": "$key"})"},
      {R"("$key")", R"("k")"},
      {R"("$value/list/1")", "20"},
      {R"("$value/a~1b~0")", "1"},
      {R"("$value/")", "2"},
      {R"("$value/list/2")", "null"},
      {R"("$value/list/01")", "null"},
      {R"("$value/list/99999999999999999999")", "null"},
      {R"("$value/n/x")", "null"},
  });
}

TEST(Expression, ComparesNumbersByValue) {
  expect_results({
      {R"({"eq": [[2, {"a": -0.0}], [2.0, {"a": 0}]]})", "true"},
      {R"({"eq": [9007199254740993, 9007199254740992.0]})", "false"},
      {R"({"eq": [18446744073709551615, -1]})", "false"},
      {R"({"ne": ["1", 1]})", "true"},
      {R"({"eq": ["$value/absent", null]})", "true"},
      {R"({"lt": ["$value/n", 7.5]})", "true"},
      {R"({"lt": [7, 7.0]})", "false"},
      {R"({"gt": [9007199254740993, 9007199254740992.0]})", "true"},
      {R"({"lt": [-9223372036854775808, -9223372036854775807]})", "true"},
      {R"({"lt": [18446744073709551615, 1.8446744073709552e19]})", "true"},
      {R"({"gt": ["é", "z"]})", "true"},
      {R"({"lt": [null, 1]})", "false"},
      {R"({"gt": ["2", 1]})", "false"},
      {R"({"not": null})", "true"},
      {R"({"not": 0})", "false"},
  });
}

TEST(Expression, IsExactForIntegers) {
  expect_results({
      {R"({"add": [9223372036854775806, 1]})", "9223372036854775807"},
      {R"({"add": [9223372036854775807, 1]})", "9223372036854775808"},
      {R"({"add": [18446744073709551615, -2]})", "18446744073709551613"},
      {R"({"mod": [18446744073709551615, 10]})", "5"},
      {R"({"add": [9007199254740992, 2.0]})", "9.007199254740994e+15"},
      {R"({"add": [1, 0.5]})", "1.5"},
      {R"({"add": [1, "1"]})", "null"},
      {R"({"mod": [-7, 2]})", "-1"},
      {R"({"mod": [7.5, 2]})", "1.5"},
      {R"({"mod": [7, 0]})", "null"},
      {R"({"mod": [7, 0.0]})", "null"},
      {R"({"mod": [-9223372036854775808, -1]})", "0"},
  });
}

TEST(Expression, RefusesANumberThatItWouldChange) {
  for (const auto& [source, cause] : std::vector<std::pair<const char*, const char*>>{
           {R"({"add": [18446744073709551615, 1]})", "a sum does not fit a 64-bit"},
           {R"({"add": [-9223372036854775808, -1]})", "a sum does not fit a 64-bit"},
           {R"({"add": [1e308, 1e308]})", "does not fit a double"},
           {R"({"add": [0.5, 18446744073709551615]})", "2^53 meets a double"},
           {R"({"mod": [9007199254740993, 2.0]})", "2^53 meets a double"}}) {
    const inlined::Expression expression =
        inlined::read_expression(document::Field(document::parse_file_json(source)));
    EXPECT_THAT([&] { expression("k", nullptr); },
                testing::ThrowsMessage<document::ScenarioError>(testing::HasSubstr(cause)));
  }
}

// If it were skipped or rounded, taking the row out again would leave a wrong sum.
TEST(AggregateFunctions, ASumThatDoesNotFitIsRefused) {
  const inlined::AggregateFunction sum =
      inlined::read_aggregate_function(document::Field(json("sum")));
  EXPECT_THROW(sum.add(1e308, 1e308), document::ScenarioError);
  EXPECT_THROW(sum.add(document::parse_file_json("18446744073709551615"), 5),
               document::ScenarioError);
}

TEST(Expression, WorksOnText) {
  expect_results({
      {R"({"concat": ["$key", "$value/list"]})", R"("k[10,20]")"},
      {R"({"concat": ["a", null]})", R"("anull")"},
      {R"({"words": " To be, OR_not café2"})", R"(["to", "be", "or", "not", "caf", "2"])"},
      {R"({"words": 5})", "[]"},
  });
}

TEST(AggregateFunctions, TakeAnyValues) {
  const json values = document::parse_file_json(R"([null, 2, "b", -1.5, [0], "a", null])");
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"count", "7"},    {"sum", "0.5"},     {"min", "-1.5"},
      {"max", R"("b")"}, {"last", R"("a")"}, {"list", R"([2, "b", -1.5, [0], "a"])"},
  };
  for (const auto& [name, expected] : cases) {
    const inlined::AggregateFunction function =
        inlined::read_aggregate_function(document::Field(json(name)));
    json result = function.initial();
    for (const json& value : values) result = function.add(result, value);
    EXPECT_EQ(document::spaced_text(result), expected) << name;
  }
}

}  // namespace
}  // namespace weir
