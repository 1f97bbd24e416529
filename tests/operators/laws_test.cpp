// The property operator_laws: it fails for each wrong subtractor and merger, and for no right one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <chrono>
#include <cmath>
#include <sstream>
#include <weir/effect.hpp>
#include <weir/json.hpp>
#include <weir/test_driver.hpp>

#include "support/faults.hpp"

namespace weir::testing_support {
namespace {

using namespace std::chrono_literals;
using namespace testing;
using nlohmann::json;
using Fold = std::function<json(const Text& value, json so_far)>;
using Merge = std::function<json(const json& earlier, const json& later)>;

// The rows of "in", all in the group "g".
Wiring of_table(const json& initial, const Fold& add, const Fold& subtract) {
  const auto keyed = [](const Fold& fold) {
    return
        [fold](const Text&, const Text& value, const json& so_far) { return fold(value, so_far); };
  };
  return [=](StreamsBuilder& builder) {
    builder.table<Text, Text>("in")
        .group_by([](const Text& value) { return std::pair<Text, Text>("g", value); })
        .aggregate([initial] { return initial; }, keyed(add), keyed(subtract), {.store = "s"});
  };
}

Wiring of_sessions(const json& initial, const Fold& add, const Merge& merge) {
  return [=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .windowed_by(session(10ms).grace(1h))
        .aggregate([initial] { return initial; },
                   [add](const Text&, const Text& value, const json& so_far) {
                     return add(value, so_far);
                   },
                   [merge](const Text&, const json& a, const json& b) { return merge(a, b); },
                   {.store = "s"});
  };
}

// Each of "a=1 b=2 a" is a row, or a delete.
Text after_rows(const Wiring& wiring, const Text& rows, const Checks& checks = {}) {
  ClusterDriver driver(topology_of(wiring), {.checks = checks});
  auto in = driver.input<Text, Text>("in");
  std::istringstream words(rows);
  for (Text row; words >> row;)
    in.pipe_all({{row.substr(0, 1), row.size() > 1 ? MaybeText(row.substr(2)) : std::nullopt}});
  return driver.violation().value_or("");
}

// A session of the first two values, one of the third, and then the fourth joins them.
Text after_a_merge(const Wiring& wiring, const std::array<Text, 4>& values = {"1", "2", "9", "4"}) {
  ClusterDriver driver(topology_of(wiring));
  driver.input<Text, Text>("in").pipe_all(
      {{"k", values[0], 0}, {"k", values[1], 1}, {"k", values[2], 20}, {"k", values[3], 10}});
  return driver.violation().value_or("");
}

// Under faults and both guarantees. These functions take no nulls.
void expect_no_alarm(const Wiring& wiring) {
  const Inputs inputs = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in"})(random);
    std::erase_if(records, [](const InputRecord& record) { return !record.value; });
    return records;
  };
  for (const Config& config : {exactly_once(), at_least_once()})
    EXPECT_EQ(first_failure({topology_of(wiring), inputs, config, {}, {}, 8}), "");
}

Fold plus(int sign) {
  return [sign](const Text& value, const json& sum) {
    return json(sum.get<int>() + (sign * std::stoi(value)));
  };
}
json keep(const Text& /*value*/, json so_far) { return so_far; }
json greater(const Text& value, const json& most) {
  return std::max(most.get<int>(), std::stoi(value));
}
json append(const Text& value, json list) {
  list.push_back(value);
  return list;
}
json remove_one(const Text& value, json list) {
  if (const auto found = std::find(list.begin(), list.end(), value); found != list.end())
    list.erase(found);
  return list;
}
json concatenate(json first, const json& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const json no_totals = {{"count", 0}, {"sum", 0.0}};
Fold totals(int count, double factor) {
  return [=](const Text& value, json so_far) {
    so_far["count"] = so_far["count"].get<int>() + count;
    so_far["sum"] = so_far["sum"].get<double>() + (factor * std::stod(value));
    return so_far;
  };
}
// `fold`, which also sets a field.
Fold noting(const Fold& fold, const Text& field, const std::function<json(const Text&)>& note) {
  return [=](const Text& value, const json& so_far) {
    json next = fold(value, so_far);
    next[field] = note(value);
    return next;
  };
}
json itself(const Text& value) { return value; }

TEST(OperatorLaws, SeeAMaximumThatCannotBeUndoneUnlessThatIsWaived) {
  const Wiring maximum = of_table(0, greater, keep);
  EXPECT_THAT(
      after_rows(maximum, "a=9 b=5 a"),
      HasSubstr(R"(store 's' has 9 for key "g", but adding up that group's rows ("5") )"
                R"(gives 5, so the subtractor does not undo the adder. It has subtracted "9")"));
  EXPECT_EQ(after_rows(maximum, "a=9 b=5 b"), "");
  EXPECT_EQ(after_rows(maximum, "a=9 b=5 a", {.waive_operator_laws = {"s"}}), "");
}

TEST(OperatorLaws, SeeASetWhoseRowsShareAMember) {
  const Fold insert = [](const Text& value, const json& set) {
    return append(value, remove_one(value, set));
  };
  const Wiring members = of_table(json::array(), insert, remove_one);
  EXPECT_THAT(after_rows(members, "a=x b=x a"), HasSubstr(R"(has [] for key "g")"));
  EXPECT_EQ(after_rows(members, "a=x b=y a"), "");
}

TEST(OperatorLaws, SeeASubtractorThatForgetsAFieldOrUsesTheWrongOne) {
  const Fold add = noting(totals(1, 0.1), "item", itself);
  EXPECT_THAT(after_rows(of_table(no_totals, add, totals(0, -0.1)), "a=1 b=2 a=3"),
              HasSubstr("adder at /count"));
  EXPECT_THAT(after_rows(of_table(no_totals, add, totals(-1, -1)), "a=1 b=2 a=3"),
              HasSubstr("adder at /sum"));
}

TEST(OperatorLaws, SeeAWrongSubtractorOfAReduceInTextAndInNumbers) {
  const auto reduced = [](auto parse, auto add) -> Wiring {
    return [=](StreamsBuilder& builder) {
      builder.table<Text, Text>("in")
          .group_by([=](const Text& value) { return std::pair(Text("g"), parse(value)); })
          .reduce(add, [](const auto& so_far, const auto&) { return so_far; });
    };
  };
  const auto number = [](const Text& value) { return std::stod(value); };
  const auto word = [](const Text& value) { return value + ","; };
  EXPECT_THAT(after_rows(reduced(number, std::plus<>()), "a=1 b=2 a"), HasSubstr("subtractor"));
  EXPECT_THAT(after_rows(reduced(word, std::plus<>()), "a=x b=y a"), HasSubstr("subtractor"));
  // The usual way to give a table another key.
  EXPECT_EQ(
      after_rows(reduced(word, [](const Text&, const Text& next) { return next; }), "a=x b=y b"),
      "");
}

TEST(OperatorLaws, SeeAMergerThatDropsASideOrAddsWrongly) {
  EXPECT_THAT(after_a_merge(of_sessions(0, plus(1), [](const json&, const json& b) { return b; })),
              AllOf(HasSubstr(R"(store 's' has 13 for key "k"@[0, 20)"),
                    HasSubstr(R"(records ("1", "2", "9", "4") gives 16, so the merger)")));
  EXPECT_THAT(
      after_a_merge(of_sessions(json::array(), append,
                                [](const json& a, const json& b) { return a.empty() ? b : a; })),
      HasSubstr("merger"));
  const Merge counts_one = [](const json& a, const json& b) {
    return json{{"count", a["count"].get<int>() + 1},
                {"sum", a["sum"].get<double>() + b["sum"].get<double>()}};
  };
  EXPECT_THAT(after_a_merge(of_sessions(no_totals, totals(1, 1), counts_one)),
              HasSubstr("aggregator at /count"));
}

TEST(OperatorLaws, SeeAnAverageOfAveragesAndNotAWeightedOne) {
  const auto average = [](bool weighted) {
    const auto combine = [](const json& a, const json& b, bool by_count) {
      const int count = a["n"].get<int>() + b["n"].get<int>();
      const double share = by_count || a["n"] == 0 ? a["n"].get<double>() / count : 0.5;
      return json{
          {"n", count},
          {"mean", (share * a["mean"].get<double>()) + ((1 - share) * b["mean"].get<double>())}};
    };
    return of_sessions(
        {{"n", 0}, {"mean", 0.0}},
        [=](const Text& value, const json& so_far) {
          return combine(so_far, {{"n", 1}, {"mean", std::stod(value)}}, true);
        },
        [=](const json& a, const json& b) { return combine(a, b, weighted); });
  };
  EXPECT_THAT(after_a_merge(average(false)), HasSubstr("aggregator at /mean"));
  expect_no_alarm(average(true));
}

TEST(OperatorLaws, SeeTheMergerOfACogroup) {
  const auto cogrouped = [](int weight) -> Wiring {
    return [weight](StreamsBuilder& builder) {
      const auto in = builder.stream<Text, Text>("in");
      const auto numbers = in.map_values([](const Text& value) { return std::stoi(value); });
      in.group_by_key()
          .cogroup<int>([](const Text&, const Text&, int sum) { return sum + 100; })
          .cogroup(numbers.group_by_key(),
                   [](const Text&, int number, int sum) { return sum + number; })
          .windowed_by(session(10ms).grace(1h))
          .aggregate([] { return 0; },
                     [weight](const Text&, int a, int b) { return (weight * a) + b; });
    };
  };
  EXPECT_THAT(after_a_merge(cogrouped(0)), HasSubstr("gives 416"));
  EXPECT_EQ(after_a_merge(cogrouped(1)), "");
}

TEST(OperatorLaws, OverlookRounding) {
  const Wiring sums = of_table(no_totals, totals(1, 0.1), totals(-1, -0.1));
  EXPECT_EQ(after_rows(sums, "a=1e20 b=1 a"), "");
  expect_no_alarm(sums);
  const auto in_text = [](float factor) -> Fold {
    return [factor](const Text& value, const json& text) {
      return json(fmt::format("total: {}",
                              std::stof(text.get<Text>().substr(7)) + (factor * std::stof(value))));
    };
  };
  expect_no_alarm(of_table("total: 0", in_text(0.1F), in_text(-0.1F)));
}

TEST(OperatorLaws, OverlookTheOrderOfAListAndEntriesThatAreBackAtZero) {
  expect_no_alarm(of_table(json::array(), append, remove_one));
  expect_no_alarm(of_sessions(json::array(), append,
                              [](const json& a, const json& b) { return concatenate(b, a); }));
  const auto counting = [](int step) -> Fold {
    return [step](const Text& value, json so_far) {
      auto by_name = so_far[0].get<std::map<Text, int>>();
      auto by_number = so_far[1].get<std::map<int, int>>();
      by_name[value] += step;
      by_number[std::stoi(value) + 1] += step;
      return json::array({by_name, by_number});
    };
  };
  expect_no_alarm(
      of_table(json::array({json::object(), json::array()}), counting(1), counting(-1)));
}

TEST(OperatorLaws, OverlookFieldsThatGoByOrder) {
  const Fold first_and_latest = [](const Text& value, json so_far) {
    if (!so_far.contains("opened_by")) so_far["opened_by"] = value;
    so_far["last_updated"] = greater(value, so_far.value("last_updated", 0));
    return noting(totals(1, 1), "item", itself)(value, so_far);
  };
  expect_no_alarm(of_table(no_totals, first_and_latest, noting(totals(-1, -1), "item", itself)));
}

TEST(OperatorLaws, JudgeAMovingAverageOnlyWhereEveryOrderGivesTheSame) {
  const json empty = {{"n", 0}, {"level", 0.0}};
  const Merge decays = [](const json& earlier, const json& later) {
    const int count = later["n"];
    return json{{"n", earlier["n"].get<int>() + count},
                {"level", std::ldexp(earlier["level"].get<double>(), -count) +
                              later["level"].get<double>()}};
  };
  const Fold smooth = [decays](const Text& value, const json& so_far) {
    return decays(so_far, {{"n", 1}, {"level", std::stod(value) / 2}});
  };
  expect_no_alarm(of_sessions(empty, smooth, decays));

  const Wiring forgets = of_sessions(empty, smooth, [](const json& earlier, json later) {
    later["n"] = earlier["n"].get<int>() + later["n"].get<int>();
    return later;
  });
  EXPECT_EQ(after_a_merge(forgets), "");
  // Four times 16 give 8, 12, 14 and 15. Without the first session's two, they give 12.
  EXPECT_THAT(after_a_merge(forgets, {"16", "16", "16", "16"}),
              AllOf(HasSubstr("12.0"), HasSubstr("15.0"), HasSubstr("aggregator at /level")));
}

TEST(OperatorLaws, OverlookWhatCannotBeRepeated) {
  const Effect<Text> audit({.name = "audit", .perform = [](const Text&) {}});
  const Fold audited = [audit](const Text& value, const json& sum) {
    audit(value, value);
    return plus(1)(value, sum);
  };
  EXPECT_EQ(after_rows(of_table(0, audited, plus(-1)), "a=1 b=2 a"), "");

  // Each topology counts its own calls, so a replay agrees with the run.
  const Wiring numbered = [](StreamsBuilder& builder) {
    const auto next_id = [calls = std::make_shared<int>()](const Text&) { return json(++*calls); };
    of_table(no_totals, noting(totals(1, 1), "id", next_id), totals(-1, -1))(builder);
  };
  EXPECT_EQ(after_rows(numbered, "a=1 a=1 a=1"), "");
}

}  // namespace
}  // namespace weir::testing_support
