// Property tests, as a user writes them.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <set>
#include <weir/property.hpp>

#include "fuzz/property_fixture.hpp"
#include "shrink/reductions.hpp"
#include "support/errors.hpp"
#include "support/share.hpp"
#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Counts = std::map<Text, std::int64_t>;
using Invariant = std::function<void(const FinishedRun&)>;

TopologyFactory mapping(const std::function<Text(const Text&)>& function) {
  return [function] {
    StreamsBuilder builder;
    builder.stream<Text, Text>("in").map_values(function).to("out");
    return builder.build();
  };
}

void expect_each_record_counted_once(const FinishedRun& run) {
  Counts expected;
  for (const auto& record : run.input<Text, Text>("in")) ++expected[*record.key];
  EXPECT_EQ((run.table<Text, std::int64_t>("out")), expected);
  EXPECT_EQ((run.store<Text, std::int64_t>("counts")), expected);
}

std::int64_t largest_count(const FinishedRun& run) {
  std::int64_t largest = 0;
  for (const auto& [key, count] : run.table<Text, std::int64_t>("out"))
    largest = std::max(largest, count);
  return largest;
}

TEST_F(Properties, ACorrectTopologyAgreesWithItsModelAndTheReportSaysWhatWasCovered) {
  test_.invariant = expect_each_record_counted_once;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
  EXPECT_EQ(result.runs, 100);
  EXPECT_THAT(result.report,
              AllOf(ContainsRegex("crash [1-9]"), ContainsRegex("restores interrupted [1-9]")));
  EXPECT_FALSE(std::filesystem::exists(test_.folder));
}

TEST_F(Properties, AModelCatchesADoubleCountWhichThenRunsFirstUntilItIsFixed) {
  test_.invariant = expect_each_record_counted_once;
  test_.config = at_least_once();
  const PropertyResult found = search(test_);
  ASSERT_EQ(found.failed, "invariant");
  EXPECT_THAT(found.report, AllOf(HasSubstr("property_test.cpp:"), HasSubstr("Which is: { (\"k"),
                                  HasSubstr("crashes just before its commit")));
  EXPECT_EQ(format::record_count(saved(found)), 1);
  EXPECT_THAT(saved(found).steps, SizeIs(3));

  test_.seed = 1;
  const PropertyResult again = search(test_);
  EXPECT_EQ(again.failed, "invariant");
  EXPECT_EQ(again.counterexample, found.counterexample);
  EXPECT_EQ(again.runs, 0);

  test_.config = exactly_once();
  EXPECT_EQ(search(test_).failed, "");
}

TEST_F(Properties, EachKindOfAssertionCountsAndShrinksToTheSameRecords) {
  const std::map<Text, Invariant> kinds{
      {"actual: 3 vs 3", [](const FinishedRun& run) { ASSERT_LT(largest_count(run), 3); }},
      {"3 < 3", [](const FinishedRun& run) { RC_ASSERT(largest_count(run) < 3); }},
      {"it throws: three",
       [](const FinishedRun& run) {
         if (largest_count(run) >= 3) throw std::runtime_error("three");
       }},
      {"no std::exception", [](const FinishedRun& run) {
         if (largest_count(run) >= 3) throw 3;
       }}};
  for (const auto& [words, invariant] : kinds) {
    test_.invariant = invariant;
    const PropertyResult result = search_afresh();
    ASSERT_EQ(result.failed, "invariant");
    EXPECT_THAT(result.report, HasSubstr(words));
    const format::Scenario scenario = saved(result);
    EXPECT_THAT(scenario.steps, SizeIs(1));
    EXPECT_EQ(format::record_count(scenario), 3);
    EXPECT_THAT(shrink::keys_of(scenario), SizeIs(1));
    EXPECT_THAT(shrink::times_of(scenario), Each(Le(2)));
    EXPECT_EQ(scenario.only().instances, 1);
    EXPECT_EQ(scenario.topics.at("in").partitions, 1);
  }
}

TEST_F(Properties, AnAssertionInTheTopologyCounts) {
  for (const auto& check : std::vector<std::function<void(const Text&)>>{
           [](const Text& value) { EXPECT_NE(value, "bad"); },
           [](const Text& value) { RC_ASSERT(value != "bad"); }}) {
    test_.topology = mapping([check](const Text& value) {
      check(value);
      return value;
    });
    const PropertyResult result = search_afresh();
    ASSERT_EQ(result.failed, "invariant") << result.report;
    EXPECT_THAT(result.report, HasSubstr("property_test.cpp:"));
    EXPECT_EQ(format::record_count(saved(result)), 1);
  }
}

TEST_F(Properties, ShrinkingKeepsToTheAssertionThatFailed) {
  test_.invariant = [](const FinishedRun& run) {
    const std::size_t records = run.input<Text, Text>("in").size();
    EXPECT_LT(records, 12) << "many";
    EXPECT_NE(records, 7) << "seven";
  };
  const PropertyResult result = search(test_);
  EXPECT_THAT(result.report, HasSubstr("many"));
  EXPECT_EQ(format::record_count(saved(result)), 12);
}

TEST_F(Properties, ShrinkingKeepsToWhatTheTestDeclares) {
  test_.config = at_least_once();
  test_.invariant = expect_each_record_counted_once;
  test_.partitions = {{"in", 3}};
  test_.without = {"crash"};
  const PropertyResult result = search(test_);
  ASSERT_EQ(result.failed, "invariant");
  EXPECT_THAT(result.report, Not(HasSubstr("crashes")));
  EXPECT_EQ(saved(result).topics.at("in").partitions, 3);
  EXPECT_EQ(search(test_).runs, 0);

  test_.inputs = {events("in", names(), names(), {.keys = Keys::fresh, .duplicates = true})};
  test_.invariant = [](const FinishedRun& run) {
    std::set<Timestamp> times;
    for (const auto& record : run.input<Text, Text>("in")) times.insert(record.timestamp);
    EXPECT_LT(times.size(), 9);
  };
  EXPECT_THAT(shrink::keys_of(saved(search_afresh())), SizeIs(9));
}

TEST_F(Properties, AProcessThatDiesStillLeavesAScenario) {
  const std::map<Text, std::function<void()>> deaths{
      {"the process ends with", [] { std::raise(SIGSEGV); }},
      {"last words",
       [] {
         std::fputs("last words\n", stderr);
         std::abort();
       }},
      {"exit status 0", [] { std::_Exit(0); }}};
  for (const auto& [words, die] : deaths) {
    test_.topology = mapping([&end = die](const Text& value) {
      if (value == "bad") end();
      return value;
    });
    const PropertyResult result = search_afresh();
    ASSERT_EQ(result.failed, "crash");
    EXPECT_THAT(result.report, AllOf(HasSubstr(words), HasSubstr("reads in/0 at offset 0")));
    EXPECT_THAT(format::produced_records(saved(result)),
                ElementsAre(testing::Field(&InputRecord::value, "bad")));
    EXPECT_EQ(search(test_).runs, 0);
  }
}

TEST_F(Properties, StateInAStaticIsNoticedUnderEitherGuarantee) {
  test_.topology = mapping([](const Text& value) {
    static std::set<Text> seen;
    return seen.insert(value).second ? "new" : "known";
  });
  for (const Config& config : {at_least_once(), exactly_once()}) {
    test_.config = config;
    const PropertyResult result = search_afresh();
    ASSERT_THAT(result.failed, AnyOf("deterministic", "exactly_once", "at_least_once"));
    EXPECT_THAT(result.report, HasSubstr("look for a static variable"));
    EXPECT_EQ(format::record_count(saved(result)), 1);
    EXPECT_EQ(search(test_).runs, 0);
  }
}

TEST_F(Properties, AStaticThatTakesManyRunsToMatterIsNamedToo) {
  test_.topology = mapping([](const Text& value) {
    static int calls = 0;
    if (++calls == 1500) throw std::runtime_error("the pool is used up");
    return value;
  });
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "deterministic");
  EXPECT_THAT(result.report, AllOf(HasSubstr("static variable"), HasSubstr("the pool is used up")));
}

TEST_F(Properties, ClosingTheWindowsBringsOutEveryFinalResult) {
  test_.topology = final_counts;
  test_.invariant = [](const FinishedRun& run) {
    std::int64_t counted = 0;
    for (const auto& result : run.output<Windowed<Text>, std::int64_t>("out"))
      counted += *result.value;
    EXPECT_EQ(counted + run.dropped(), std::ssize(run.input<Text, Text>("in")));
  };
  EXPECT_EQ(search(test_).failed, "invariant");
  test_.close_windows = true;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
}

std::set<Text> keys_in(const FinishedRun& run) {
  std::set<Text> keys;
  for (const auto& record : run.input<Text, Text>("in")) keys.insert(*record.key);
  return keys;
}

void expect_each_key_in_store_done(const FinishedRun& run) {
  std::set<Text> keys;
  for (const auto& [key, count] : run.store<Text, std::int64_t>("done")) keys.insert(key);
  EXPECT_EQ(keys, keys_in(run));
}

const KeyValueStoreSpec<Text, std::int64_t> waiting{.name = "waiting"};
const KeyValueStoreSpec<Text, std::int64_t> done{.name = "done"};
const TimersSpec<Text> delays{.name = "delays"};

class Delay : public Processor<Text, Text> {
  void init(Context& context) override {
    timers_ = context.timers(
        delays, [&context](const Text& key, Timestamp) { context.store(done).put(key, 1); });
  }
  void process(const Record& record, Context& context) override {
    if (context.store(waiting).get(record.key)) return;
    context.store(waiting).put(record.key, 1);
    timers_.set(record.key, record.timestamp + 10);
  }
  Timers<Text> timers_;
};

TEST_F(Properties, AtLeastOnceLosesNoWorkThatABufferOrATimerHandsToAStore) {
  const std::vector<std::function<void(StreamsBuilder&)>> topologies{
      [](StreamsBuilder& builder) {
        builder.table<Text, Text>("in")
            .suppress(until_time_limit(48h))
            .to_stream()
            .group_by_key()
            .count("done");
      },
      [](StreamsBuilder& builder) {
        builder.stream<Text, Text>("in").process([] { return Delay(); },
                                                 {.stores = {waiting, done, delays}});
      }};
  test_.config = at_least_once();
  test_.invariant = expect_each_key_in_store_done;
  test_.close_windows = true;
  test_.runs = 300 / testing_support::share;
  for (const auto& build : topologies) {
    test_.topology = [&] {
      StreamsBuilder builder;
      build(builder);
      return builder.build();
    };
    const PropertyResult result = search_afresh();
    EXPECT_EQ(result.failed, "") << result.report;
  }
}

// Its punctuation starts anew with each restart.
class FlushEachSecond : public Processor<Text, Text> {
  void init(Context& context) override {
    context.schedule(1s, TimeDomain::wall_clock, [&context](Timestamp) {
      for (const auto& [key, one] : context.store(waiting).all()) {
        context.store(done).put(key, one);
        context.store(waiting).erase(key);
      }
    });
  }
  void process(const Record& record, Context& context) override {
    context.store(waiting).put(record.key, 1);
  }
};

TEST_F(Properties, AFaultDuringTheFinalWaitDoesNotUseItUp) {
  test_.topology = built_by([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").process([] { return FlushEachSecond(); },
                                             {.stores = {waiting, done}});
  });
  test_.inputs[0].shape.most_records = 5;
  test_.invariant = expect_each_key_in_store_done;
  test_.final_wait = 5s;
  test_.runs = 300 / share;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
}

TEST_F(Properties, AGreenRunWarnsOfWhatItNeverReached) {
  test_.topology = [] {
    StreamsBuilder builder;
    const auto in = builder.stream<Text, Text>("in");
    in.join(builder.table<Text, Text>("rows"), std::plus<>(), {.name = "lookup"}).to("joined");
    in.group_by_key().windowed_by(tumbling(1s).grace(Duration::max() / 2)).count("endless");
    return builder.build();
  };
  test_.inputs[0].shape.disorder = 0ms;
  test_.checks.require = {Property::effects_once};
  test_.runs = 1;
  EXPECT_THAT(search(test_).report,
              AllOf(HasSubstr("warning: topic 'rows' never had any input"),
                    HasSubstr("warning: no record ever found a partner in join 'lookup'"),
                    HasSubstr("warning: nothing was ever written to topic 'joined'"),
                    HasSubstr("warning: no window of 'endless' ever closed"),
                    HasSubstr("warning: no record ever came too late for a window of 'endless'"),
                    HasSubstr("warning: no weir::Effect was ever called"),
                    HasSubstr("warning: these faults were never injected:")));
}

TEST_F(Properties, WhatIsPinnedOrLeftOutStaysSo) {
  test_.partitions = {{"in", 1}};
  test_.without = {"crash", "pause"};
  test_.invariant = [](const FinishedRun& run) {
    for (const auto& record : run.input<Text, Text>("in")) EXPECT_EQ(record.partition, 0);
  };
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "");
  EXPECT_THAT(result.report,
              AllOf(Not(HasSubstr("crash")), Not(HasSubstr("pause")), HasSubstr("stop")));
}

TEST_F(Properties, TheEnvironmentSetsRunsSeedJobsAndFolder) {
  ::setenv("WEIR_RUNS", "7", 1);
  ::setenv("WEIR_SEED", "12345", 1);
  ::setenv("WEIR_JOBS", "2", 1);
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.runs, 7);
  EXPECT_THAT(result.report, StartsWith("seed: 12345\n"));

  ::setenv("WEIR_COUNTEREXAMPLES", scratch_.path().c_str(), 1);
  test_.folder.clear();
  test_.invariant = [](const FinishedRun&) { FAIL(); };
  EXPECT_EQ(std::filesystem::path(search(test_).counterexample).parent_path(),
            scratch_.path() / "Properties.TheEnvironmentSetsRunsSeedJobsAndFolder.2");
}

TEST_F(Properties, ATimeBudgetEndsASearchThatHasNoOtherEnd) {
  ::setenv("WEIR_TIME_BUDGET", "100ms", 1);
  EXPECT_GE(search(test_).runs, 1);
}

TEST_F(Properties, AFailureOrAWrongTestFailsTheRunningTest) {
  test_.runs = 1;
  expect_holds(test_);
  ::setenv("WEIR_RUNS", "many", 1);
  EXPECT_NONFATAL_FAILURE(expect_holds(test_), "WEIR_RUNS is 'many'");
  ::unsetenv("WEIR_RUNS");
  test_.invariant = [](const FinishedRun&) { FAIL() << "never right"; };
  EXPECT_NONFATAL_FAILURE(expect_holds(test_), "never right");
}

TEST_F(Properties, AWrongTestIsRefusedWithTheCause) {
  const auto refusal = [&](const std::function<void(PropertyTest&)>& spoil) {
    PropertyTest wrong = test_;
    spoil(wrong);
    return message_of<Error>([&] { search(wrong); });
  };
  EXPECT_THAT(refusal([](auto& test) { test.inputs.clear(); }), HasSubstr("no inputs"));
  EXPECT_THAT(refusal([](auto& test) { test.topology = nullptr; }), HasSubstr(".topology"));
  EXPECT_THAT(refusal([](auto& test) { test.without = {"crashes"}; }), HasSubstr("'crashes'"));
  EXPECT_THAT(refusal([](auto& test) { test.partitions = {{"inn", 2}}; }), HasSubstr("'inn'"));
  EXPECT_THAT(refusal([](auto& test) { test.instances = 0; }), HasSubstr("instances"));
  const auto never = rc::gen::suchThat(names(), [](const Text&) { return false; });
  EXPECT_THAT(refusal([&](auto& test) { test.inputs = {events("in", names(), never)}; }),
              HasSubstr("Gave up"));

  std::filesystem::create_directories(test_.folder);
  std::ofstream(test_.folder + "/old.json") << "{";
  EXPECT_THAT(refusal([](auto&) {}),
              AllOf(HasSubstr("fix it or delete it"), HasSubstr("old.json")));
}

}  // namespace
}  // namespace weir
