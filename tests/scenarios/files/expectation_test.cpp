#include "expect/expectation.hpp"

#include <algorithm>
#include <numeric>

#include "expect/matching.hpp"
#include "scenarios/files/support.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

using testing::HasSubstr;

// What "out" holds: a and b in the window [0, 10), then a in [10, 20).
class Expectation : public testing::Test {
 protected:
  std::string check(const std::string& fields) const {
    const format::Scenario scenario =
        parse(scenario_with_step(R"({"expect": {"topic": "out", )" + fields + "}}"));
    const format::Action& action = scenario.steps.at(0).action;
    const records::RecordFormat& format = scenario.topics.at("out").format;
    const auto* table = std::get_if<step::ExpectTable>(&action);
    return (table != nullptr
                ? expect::check_table(*table, seen_, format)
                : expect::check_records(std::get<step::ExpectRecords>(action), seen_, format))
        .value_or("holds");
  }
  std::string check(const std::string& order, const std::string& records) const {
    return check(R"("order": ")" + order + R"(", "records": [)" + records + "]");
  }

  const Bytes a0_ = "a" + hex("0000000000000000");
  const Bytes b0_ = "b" + hex("0000000000000000");
  const Bytes a10_ = "a" + hex("000000000000000a");
  const Headers headers_ = {{"h", "v"}};
  const std::vector<cluster::SeenRecord> seen_ = {{{a0_, "1", 1, headers_}},
                                                  {{b0_, std::nullopt, 2}},
                                                  {{a0_, "2", 3}},
                                                  {{a10_, "9007199254740993", 14}}};
};

TEST_F(Expectation, ComparesOnlyTheFieldsGiven) {
  EXPECT_EQ(check("exact", R"({"value": 1.0, "headers": [["h", "v"]]}, {"key": "b", "value": null},
                              {"ts": "3ms", "headers": [], "partition": 0}, {"window": [10, 20]})"),
            "holds");
}

TEST_F(Expectation, NamesTheFirstDifference) {
  EXPECT_EQ(check("exact", R"({}, {}, {"key": "a", "value": 3}, {"ts": 0})"),
            R"(records[2] differs in its value
  expected: {"key": "a", "value": 3}
  actual:   {"key": "a", "window": [0, 10], "value": 2, "ts": 3, "partition": 0})");

  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"key": null}, {}, {}, {})", "records[0] differs in its key"},
      {R"({"window": null}, {}, {}, {})", "records[0] differs in its window"},
      {R"({}, {"headers": [["h", "v"]]}, {}, {})", "records[1] differs in its headers"},
      {R"({}, {}, {}, {"value": 9007199254740992})", "records[3] differs in its value"},
      {R"({"ts": 2}, {"ts": 1}, {}, {})", "right, but in another order"},
      {"", "expected 0 records, found 4\n  unexpected: {\"key\": \"a\""},
      {R"({}, {}, {}, {}, {"ts": 5})", "expected 5 records, found 4\n  missing:    {\"ts\": 5}"},
      {"{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}", "\n  ... and 2 more"},
  };
  for (const auto& [records, message] : cases)
    EXPECT_THAT(check("exact", records), HasSubstr(message));
}

TEST_F(Expectation, InAnyOrderDoesNotLetALooseRecordStarveAStrictOne) {
  EXPECT_EQ(check("any", R"({}, {"key": "a"}, {"window": [0, 10]}, {"ts": 1})"), "holds");
  EXPECT_THAT(check("any", R"({}, {}, {"ts": 1}, {"value": 1})"),
              HasSubstr("1 of 4 records did not match"));
}

TEST_F(Expectation, PerKeyOrdersOnlyRecordsOfOneKeyAndWindow) {
  EXPECT_EQ(check("per_key", R"({"ts": 14}, {"ts": 1}, {"ts": 3}, {"ts": 2})"), "holds");
  EXPECT_EQ(check("per_key", R"({"key": "a"}, {"value": 1}, {"key": "b"}, {"key": "a"})"), "holds");
  EXPECT_THAT(check("per_key", R"({"ts": 2}, {"ts": 3}, {"ts": 1}, {"ts": 14})"),
              HasSubstr("records[1] is out of order for its key"));
  EXPECT_THAT(check("per_key", "{}"), HasSubstr("expected 1 record, found 4"));
}

TEST_F(Expectation, OfATableIsTheLastValueOfEachKey) {
  EXPECT_EQ(check(R"x("table": {"a@[0, 10)": 2.0, "a@[10, 20)": 9007199254740993})x"), "holds");
  EXPECT_EQ(check(R"x("table": {"a@[0, 10)": 1, "b@[0, 10)": 1, "c": null})x"),
            R"x(the table differs in 3 keys
  "a@[0, 10)": expected 1, found 2
  "a@[10, 20)": expected no row, found 9007199254740993
  "b@[0, 10)": expected 1, found no row)x");
}

TEST_F(Expectation, OfAStoreIsItsWholeContent) {
  const format::Scenario scenario = parse(scenario_with_step(R"({"expect_store": {"store": "counts",
      "entries": [{"key": "b", "value": 1}, {"key": "a", "window": [0, 10]}]}})"));
  const auto& expect = std::get<step::ExpectStore>(scenario.steps.at(0).action);
  const records::RecordFormat format{{Encoding::string, {Duration(10)}}, {Encoding::int64}};
  const Bytes one = hex("0000000000000001");
  std::vector<cluster::SeenRecord> entries = {{{a0_, one}}, {{b0_, one}}};
  EXPECT_EQ(expect::check_entries(expect, entries, format), std::nullopt);

  entries.push_back({{a10_, one}});
  EXPECT_THAT(expect::check_entries(expect, entries, format).value_or(""),
              HasSubstr(R"(unexpected: {"key": "a", "window": [10, 20], "value": 1)"));
}

// Tries every pairing. The first field is the key.
bool some_pairing_works(const std::vector<expect::FieldIds>& expected,
                        const std::vector<expect::FieldIds>& actual, bool in_key_order) {
  std::vector<std::size_t> partner(actual.size());
  std::iota(partner.begin(), partner.end(), 0);
  for (bool more = true; more; more = std::ranges::next_permutation(partner).found) {
    bool works = true;
    for (std::size_t i = 0; i < partner.size(); ++i) {
      works = works && expect::fits(expected[i], actual[partner[i]]);
      for (std::size_t j = 0; in_key_order && j < i; ++j) {
        works =
            works && (actual[partner[j]][0] != actual[partner[i]][0] || partner[j] < partner[i]);
      }
    }
    if (works) return true;
  }
  return false;
}

TEST(Matching, AgreesWithTryingEveryPairing) {
  Random random(7);
  const auto random_rows = [&](std::int64_t lowest) {
    std::vector<expect::FieldIds> rows(5, expect::FieldIds{1, 1, 1, 1, 1, 1});
    for (expect::FieldIds& row : rows) {
      for (const std::size_t field : {0U, 2U, 3U}) {
        row.at(field) =
            static_cast<std::uint32_t>(std::max<std::int64_t>(random.between(lowest, 2), 0));
      }
    }
    return rows;
  };
  for (int round = 0; round < 1000; ++round) {
    const std::vector<expect::FieldIds> expected = random_rows(-1);
    const std::vector<expect::FieldIds> actual = random_rows(1);
    const bool paired = expect::pair_in_any_order(expected, actual).actual.empty();
    ASSERT_EQ(paired, some_pairing_works(expected, actual, false)) << round;
    ASSERT_EQ(paired && !expect::pair_in_key_order(expected, actual),
              some_pairing_works(expected, actual, true))
        << round;
  }
}

TEST(Matching, CopesWithSeventyThousandRecordsThatEachFitTwoWays) {
  // Neighbours share a key or a value, in one chain that has a single complete pairing.
  constexpr std::uint32_t count = 70'000;
  std::vector<expect::FieldIds> expected;
  std::vector<expect::FieldIds> actual;
  for (std::uint32_t i = 1; i <= count / 2; ++i) {
    expected.push_back({i, 0, 0, 0, 0, 0});
    expected.push_back({0, 0, i, 0, 0, 0});
    actual.push_back({i, 1, i + 1, 1, 1, 1});
    actual.push_back({i, 1, i, 1, 1, 1});
  }
  EXPECT_TRUE(expect::pair_in_any_order(expected, actual).expected.empty());
  std::ranges::reverse(actual);
  EXPECT_TRUE(expect::pair_in_any_order(expected, actual).expected.empty());
  actual.pop_back();
  EXPECT_EQ(expect::pair_in_any_order(expected, actual).expected.size(), 1);
}

}  // namespace
}  // namespace weir
