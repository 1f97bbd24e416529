// When a TopologyTestDriver calls its tasks directly, and what the random cases do not reach.

#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>
#include <weir/effect.hpp>
#include <weir/matchers.hpp>
#include <weir/save_scenario.hpp>

#include "support/errors.hpp"
#include "testdriver/both_ways.hpp"
#include "testdriver/callbacks.hpp"
#include "testdriver/is_direct.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using namespace testing;
using namespace testing_support;

TopologyFactory built_by(const std::function<void(StreamsBuilder&)>& build) {
  return [build] {
    StreamsBuilder builder;
    build(builder);
    return builder.build();
  };
}

TextStream by_value(const TextStream& stream) {
  return stream.select_key([](const Text& value) { return value; });
}

const TopologyFactory counts_by_value = from_input([](const TextStream& in) {
  by_value(in).group_by_key().count("counts").to_stream().to("out");
});
const TopologyFactory windows_by_value = from_input([](const TextStream& in) {
  by_value(in)
      .group_by_key()
      .windowed_by(tumbling(10s))
      .count("windows")
      .suppress(until_window_closes())
      .to_stream()
      .to("out");
});

TEST(DirectDriver, RunsTheCommonTopologies) {
  EXPECT_TRUE(is_direct(TopologyTestDriver(counts_by_value, {.partitions = 3})));
  EXPECT_TRUE(is_direct(TopologyTestDriver(windows_by_value)));
  EXPECT_TRUE(is_direct(TopologyTestDriver(punctuating(1s, [] {}), {.partitions = 3})));
  EXPECT_TRUE(is_direct(TopologyTestDriver(built_by([](StreamsBuilder& builder) {
    by_value(builder.stream<Text, Text>("in"))
        .join(builder.table<Text, Text>("rows"), std::plus<>())
        .join(by_value(builder.stream<Text, Text>("other")), std::plus<>(), {1s})
        .to("out");
  }))));
}

TEST(DirectDriver, LeavesToAClusterWhatOnlyThatCanDo) {
  const std::vector<DriverOptions> options{
      {.config = {{"statestore.cache.max.bytes", "1000"}}},
      {.config = {{"commit.interval.ms", "5"}}},
      {.seed = 1},
      {.checks = {.require = {Property::deterministic}}},
      {.producers = {{"in", ProducerKind::librdkafka}}},
      {.topic_configs = {{"out", {{"max.message.bytes", "200"}}}}},
  };
  for (const DriverOptions& each : options)
    EXPECT_FALSE(is_direct(TopologyTestDriver(counts_by_value, each))) << &each - options.data();
  EXPECT_FALSE(is_direct(TopologyTestDriver(windows_by_value, {.partitions = 3})));

  const std::vector<TopologyFactory> topologies{
      from_input([](const TextStream& in) { in.to("in"); }),
      from_input([](const TextStream& in) { in.merge(in.repartition()).to("out"); }),
      from_input([](const TextStream& in) { in.group_by_key().count({.logged = false}); }),
      built_by([](StreamsBuilder& builder) { builder.global_table<Text, Text>("rows"); }),
  };
  for (const TopologyFactory& each : topologies)
    EXPECT_FALSE(is_direct(TopologyTestDriver(each))) << &each - topologies.data();
}

// Expects `test` to return the same for both kinds of driver, and returns that.
template <class Test>
auto same_both_ways(const TopologyFactory& topology, const Test& test,
                    const DriverOptions& options = {}) {
  TopologyTestDriver direct(topology, options);
  EXPECT_TRUE(is_direct(direct));
  auto seen = test(direct);
  TopologyTestDriver cluster = driver_on_cluster(topology, options);
  EXPECT_EQ(seen, test(cluster));
  return seen;
}

Text error_of_a_record(const TopologyTestDriver& driver) {
  return message_of<Error>([&] { driver.input<Text, Text>("in").pipe("k", "v"); });
}

TEST(DirectDriver, CallsNoFunctionAgainForAnythingButTheProperties) {
  int calls = 0;
  const TopologyTestDriver driver(from_input([&](const TextStream& in) {
    in.peek([&](const Text&, const Text&) { ++calls; }).group_by_key().count("counts");
  }));
  ASSERT_TRUE(is_direct(driver));
  for (int record = 1; record <= 2; ++record) {
    driver.input<Text, Text>("in").pipe("k", "v");
    EXPECT_EQ((driver.queries().key_value<Text, std::int64_t>("counts").get("k")), record);
    EXPECT_THAT(driver.metrics(), Not(IsEmpty()));
    EXPECT_THAT(driver.drop_report(), IsEmpty());
    save_scenario(driver, "counting", TempDir() + "weir-direct-calls.json");
    EXPECT_EQ(calls, record);
  }
  std::filesystem::remove(TempDir() + "weir-direct-calls.json");
  EXPECT_THROW((driver.queries(1).key_value<Text, std::int64_t>("counts").all()), StoreUnavailable);
}

TEST(DirectDriver, GivesTheSystemsClocksAndRandomNumbersOfACluster) {
  const TopologyFactory topology = [] {
    return values_from([built_with = std::random_device()()] {
      const auto wall = std::chrono::system_clock::now().time_since_epoch();
      std::this_thread::sleep_for(1500us);
      const auto steady = std::chrono::steady_clock::now().time_since_epoch();
      return fmt::format("{} {} {} {}", built_with, wall.count(), steady.count(),
                         std::random_device()());
    })();
  };
  const auto records = same_both_ways(topology, [](TopologyTestDriver& driver) {
    driver.advance_wall_clock(2s);
    for (int record = 0; record < 3; ++record) driver.input<Text, Text>("in").pipe("k", "v");
    return driver.output<Text, Text>("out").read();
  });
  EXPECT_THAT(records,
              ElementsAre(IsRecord("k", _, 2000), IsRecord("k", _, 2001), IsRecord("k", _, 2003)));
}

TEST(DirectDriver, StopsOnASleepBeyondThePollInterval) {
  const TopologyFactory topology = values_from([] {
    std::this_thread::sleep_for(6min);
    return "late";
  });
  const Text error = same_both_ways(topology, [](TopologyTestDriver& driver) {
    const Text message = error_of_a_record(driver);
    EXPECT_THAT((driver.output<Text, Text>("out").read()), IsEmpty());
    return message + std::to_string(driver.wall_clock());
  });
  EXPECT_THAT(error, HasSubstr("max.poll.interval.ms"));
}

TEST(DirectDriver, RetriesUntilTheTaskTimesOut) {
  const TopologyFactory topology = values_from([]() -> Text { throw RetryableError("not yet"); });
  const auto [error, time] = same_both_ways(topology, [](TopologyTestDriver& driver) {
    const Text message = error_of_a_record(driver);
    return std::pair(message, driver.wall_clock());
  });
  EXPECT_THAT(error, HasSubstr("task.timeout.ms"));
  EXPECT_GE(time, 300'000);
}

TEST(DirectDriver, APunctuationThatKeepsFailingTimesOut) {
  const TopologyFactory topology = punctuating(1s, [] { throw RetryableError("down"); });
  const Text error = same_both_ways(topology, [](TopologyTestDriver& driver) {
    return message_of<Error>([&] { driver.advance_wall_clock(10min); });
  });
  EXPECT_THAT(error, HasSubstr("task.timeout.ms"));
}

TEST(DirectDriver, HoldsRecordsToTheTopicsLimits) {
  for (const std::size_t size : {1'040'000, 1'050'000, 1'060'000}) {
    const TopologyFactory topology = from_input([size](const TextStream& in) {
      in.map_values([size](const Text&) { return Text(size, 'x'); }).repartition().to("out");
    });
    EXPECT_THAT(same_both_ways(topology, error_of_a_record),
                HasSubstr(size == 1'040'000   ? "nothing was thrown"
                          : size == 1'050'000 ? "topic 'out' is too large"
                                              : "repartition' is too large"));
  }
}

TEST(DirectDriver, SkipsThroughTheDaysOfALongAdvance) {
  std::vector<Timestamp> times;
  const TopologyFactory topology = punctuating(7h, [&] { times.push_back(std::time(nullptr)); });
  const auto fired = same_both_ways(topology, [&](TopologyTestDriver& driver) {
    driver.advance_wall_clock(1234ms);
    driver.advance_wall_clock(std::chrono::days(40));
    EXPECT_THAT(message_of<Error>([&] { driver.advance_wall_clock(-1ms); }), HasSubstr("go back"));
    EXPECT_THROW(driver.advance_wall_clock(std::chrono::days(36'501)), Error);
    EXPECT_THROW(driver.advance_stream_time(-1), Error);
    return std::exchange(times, {});
  });
  EXPECT_THAT(fired, SizeIs((30 * 24 / 7) + 11));
}

TEST(DirectDriver, FindsTimersThatAreAlwaysDue) {
  static const TimersSpec<Text> spec{.name = "timers", .domain = TimeDomain::wall_clock};
  struct TakingTurns final : TextProcessor {
    void init(Context& context) override {
      timers = context.timers(
          spec, [this](const Text& key, Timestamp) { timers.set(key == "a" ? "b" : "a", 0); });
    }
    void process(const Record& /*record*/, Context& /*context*/) override { timers.set("a", 0); }
    Timers<Text> timers;
  };
  const TopologyTestDriver driver(processing([] { return TakingTurns(); }, {spec}));
  ASSERT_TRUE(is_direct(driver));
  EXPECT_THAT(error_of_a_record(driver), HasSubstr("a punctuation or a timer is always due"));
}

TEST(DirectDriver, GoesBackToItsLastCommitAfterALongRun) {
  bool fails = false;
  const TopologyTestDriver driver(from_input([&](const TextStream& in) {
    in.group_by_key().count("counts").to_stream().for_each([&](const Text&, std::int64_t) {
      if (std::exchange(fails, false)) throw RetryableError("once");
    });
  }));
  const auto in = driver.input<Text, Text>("in");
  for (int record = 0; record < 40'000; ++record) in.pipe(std::to_string(record % 2), "v");
  fails = true;
  in.pipe("0", "v");
  EXPECT_THAT((driver.store<Text, std::int64_t>("counts").table()),
              ElementsAre(Pair("0", 20'001), Pair("1", 20'000)));
  EXPECT_THAT((driver.output<Text, std::int64_t>("app-counts-changelog").read()), SizeIs(40'001));
}

TEST(DirectDriver, SavesTheFileThatAClusterSaves) {
  const auto save = [](TopologyTestDriver& driver) {
    const auto in = driver.input<Text, Text>("in");
    const auto out = driver.output<Text, std::int64_t>("out");
    in.pipe("a", "x", 5, {{"h", "1"}});
    in.pipe(std::nullopt, "x");
    in.pipe_aborted({{"b", "y"}});
    out.read();
    driver.advance_wall_clock(3s);
    in.pipe_all({{"c", "x", {}, {}, 1}, {"c", "x", 7, {}, 1}});
    driver.queries().key_value<Text, std::int64_t>("counts").all();
    driver.output<Text, Text>("app-counts-repartition").read();
    driver.advance_stream_time(9);
    driver.fail_effect("notify");
    out.read();
    out.read();
    const Text path = TempDir() + "weir-direct-story.json";
    save_scenario(driver, "counting", path);
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    std::filesystem::remove(path);
    return text.str();
  };
  EXPECT_THAT(same_both_ways(counts_by_value, save, {.partitions = 2}), HasSubstr("aborted"));
}

TEST(DirectDriver, FindsStateOutsideAStoreThatTheFirstRunHasFilled) {
  std::set<Text> seen;
  const TopologyFactory topology = from_input([&](const TextStream& in) {
    in.filter([&](const Text& value) { return seen.insert(value).second; }).to("out");
  });
  const Text property = same_both_ways(topology, [&](TopologyTestDriver& driver) {
    seen.clear();
    driver.input<Text, Text>("in").pipe("k", "v");
    const Text violation = driver.violation().value_or("");
    return violation.substr(0, violation.find(':'));
  });
  EXPECT_EQ(property, "exactly_once");
}

TEST(DirectDriver, FindsSuchStateInAValueBesideAReadOfTheClock) {
  bool is_known = false;
  const TopologyTestDriver driver(values_from([&] {
    std::ignore = std::chrono::system_clock::now();
    return std::exchange(is_known, true) ? "old" : "new";
  }));
  driver.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT(driver.violation(), Optional(HasSubstr("state outside a store")));
}

TEST(DirectDriver, FindsAnEffectThatARetryHasRepeated) {
  const Effect<Text> charge({.name = "charge", .perform = [](const Text&) {}});
  bool fails = true;
  const TopologyTestDriver driver(values_from([&] {
                                    charge("order", "10");
                                    if (std::exchange(fails, false)) throw RetryableError("once");
                                    return "v";
                                  }),
                                  {.checks = {.require = {Property::effects_once}}});
  driver.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT(driver.violation(), Optional(HasSubstr("effects_once")));
}

TEST(DirectDriver, RaisesNoAlarmForAStaticGeneratorOrAFailureThatHasPassed) {
  bool fails = true;
  const TopologyTestDriver driver(values_from([&] {
    if (std::exchange(fails, false)) throw RetryableError("once");
    return "v";
  }));
  driver.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT(driver, HoldsProperties());

  const TopologyTestDriver drawing(values_from([] {
    static std::mt19937_64 generator{std::random_device()()};
    return std::to_string(generator());
  }));
  drawing.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT(drawing, HoldsProperties());
}

TEST(DirectDriver, RefusesAFactoryThatBuildsTwoTopologies) {
  int builds = 0;
  const TopologyFactory topology =
      from_input([&](const TextStream& in) { in.to("out" + std::to_string(++builds)); });
  const auto build = [&] { return TopologyTestDriver(topology); };
  EXPECT_THROW(build(), TopologyError);
}

}  // namespace
}  // namespace weir
