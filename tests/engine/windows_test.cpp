// Windows and stream joins against their definitions, on shuffled input, through a crash.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "state/stores/suppress_buffer.hpp"
#include "support/rig.hpp"

namespace weir {
namespace {

using namespace testing_support;
using testing::ElementsAre;
using Text = std::string;
using Times = std::vector<Timestamp>;
using Results = std::multiset<Text>;

constexpr std::int64_t size = 5;
// Longer than the input lasts, so no record is late.
constexpr Duration grace{100};

Text shown(Timestamp first, Timestamp second, std::int64_t count = 1) {
  return std::to_string(first) + ".." + std::to_string(second) + ":" + std::to_string(count);
}

std::int64_t count_within(const Times& times, Timestamp from, Timestamp to) {
  return std::ranges::count_if(times, [&](Timestamp time) { return from <= time && time <= to; });
}

// Record i has its timestamp as its value, and goes to "right" if the topology reads that and i is
// odd.
void expect_results(const std::function<void(StreamsBuilder&)>& build,
                    const std::function<Results(const Times&)>& model) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    Config config = exactly_once();
    config.set("statestore.cache.max.bytes", seed % 2 == 0 ? "0" : "100000");
    const auto topology = [&] {
      StreamsBuilder builder;
      build(builder);
      return builder.build();
    };
    LoneApplication cluster({.topology = topology, .config = config, .seed = seed});
    const bool two_inputs = cluster.brokers().topics.find("right") != nullptr;
    cluster.start(0);
    Times times(12);
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i] = random.between(0, 50);
      cluster.produce(
          {two_inputs && i % 2 == 1 ? "right" : "in", "k", std::to_string(times[i]), times[i]});
      // Two inputs would be merged by timestamp.
      if (two_inputs) cluster.settle();
      if (i % 4 != 3) continue;
      cluster.settle();
      cluster.inject(0, {.disk = random.one_in(2) ? DiskFate::kept : DiskFate::lost});
      cluster.start(0);
    }
    cluster.advance_stream_time(1000);
    cluster.settle();
    Results results;
    for (const Record& record : records_in(cluster, "out")) results.insert(*record.value);
    ASSERT_EQ(results, model(times)) << "seed " << seed;
  }
}

// Both ways to get one result a window must give the model's.
template <class Windows>
void expect_final_counts(const Windows& windows,
                         const std::function<Results(const Times&)>& model) {
  for (const EmitStrategy emit : {EmitStrategy::on_update, EmitStrategy::on_close}) {
    const auto build = [&](StreamsBuilder& builder) {
      const auto counts = builder.stream<Text, Text>("in")
                              .group_by_key()
                              .windowed_by(windows.grace(grace).emit(emit))
                              .count();
      (emit == EmitStrategy::on_close ? counts : counts.suppress(until_window_closes()))
          .to_stream()
          .map_values([](const Windowed<Text>& key, std::int64_t count) {
            return shown(key.window.start, key.window.end, count);
          })
          .to("out");
    };
    expect_results(build, model);
  }
}

TEST(Windows, HoppingOnesStartAtEachAdvance) {
  expect_final_counts(hopping(Duration(size), 2ms), [](const Times& times) {
    Results results;
    for (Timestamp start = 0; start <= 50; start += 2) {
      if (const auto count = count_within(times, start, start + size - 1))
        results.insert(shown(start, start + size, count));
    }
    return results;
  });
}

TEST(Windows, SlidingOnesEndAtARecordOrStartJustAfterOne) {
  expect_final_counts(sliding(Duration(size)), [](const Times& times) {
    std::set<Timestamp> starts;
    for (const Timestamp time : times)
      starts.insert({std::max<Timestamp>(time - size, 0), time + 1});
    Results results;
    for (const Timestamp start : starts) {
      if (const auto count = count_within(times, start, start + size))
        results.insert(shown(start, start + size, count));
    }
    return results;
  });
}

TEST(Windows, SessionsAreRunsWithNoLongerGap) {
  expect_final_counts(session(Duration(size)), [](Times times) {
    std::ranges::sort(times);
    Results results;
    Timestamp start = times.front();
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (i + 1 < times.size() && times[i + 1] - times[i] <= size) continue;
      results.insert(shown(start, times[i], count_within(times, start, times[i])));
      if (i + 1 < times.size()) start = times[i + 1];
    }
    return results;
  });
}

TEST(StreamJoin, AnOuterOneSendsEachPairAndEachLoneRecord) {
  const auto build = [](StreamsBuilder& builder) {
    using Side = std::optional<Text>;
    const auto joiner = [](const Side& left, const Side& right) {
      return shown(std::stoll(left.value_or("-1")), std::stoll(right.value_or("-1")));
    };
    builder.stream<Text, Text>("in")
        .outer_join(builder.stream<Text, Text>("right"), joiner,
                    {.before = 2ms, .after = 5ms, .grace = grace})
        .to("out");
  };
  expect_results(build, [](const Times& times) {
    Results results;
    std::set<std::size_t> matched;
    for (std::size_t left = 0; left < times.size(); left += 2) {
      for (std::size_t right = 1; right < times.size(); right += 2) {
        if (times[right] < times[left] - 2 || times[right] > times[left] + 5) continue;
        results.insert(shown(times[left], times[right]));
        matched.insert({left, right});
      }
    }
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (!matched.contains(i))
        results.insert(i % 2 == 0 ? shown(times[i], -1) : shown(-1, times[i]));
    }
    return results;
  });
}

// The tests from here on are of corners that the definitions leave open.
struct Outcome {
  std::vector<Record> records;
  std::int64_t drops = 0;
};
using Inputs = std::vector<std::pair<Text, Timestamp>>;

// With no cache and a commit after each record, as in its test driver.
Outcome run(const std::function<void(StreamsBuilder&)>& build, const Inputs& inputs,
            const Text& topic = "out") {
  const auto topology = [&] {
    StreamsBuilder builder;
    build(builder);
    return builder.build();
  };
  LoneApplication cluster({.topology = topology, .config = {{"statestore.cache.max.bytes", "0"}}});
  cluster.start(0);
  for (const auto& [key, time] : inputs) {
    cluster.produce({"in", key, "v", time});
    cluster.settle();
  }
  return {records_in(cluster, topic), cluster.journal().committed_drops()};
}

template <class Windows>
std::vector<Text> counts_on_close(const Windows& windows, const Inputs& inputs) {
  const auto build = [&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .windowed_by(windows.emit(EmitStrategy::on_close))
        .count()
        .to_stream()
        .map_values([](const Windowed<Text>& key, std::int64_t count) {
          return key.key + shown(key.window.start, key.window.end, count);
        })
        .to("out");
  };
  std::vector<Text> counts;
  for (const Record& record : run(build, inputs).records) counts.push_back(*record.value);
  return counts;
}

TEST(Windows, ARecordThatMissedItsLeftSlidingOneStillGetsItsRightOne) {
  const Inputs inputs{{"b", 51}, {"b", 49}, {"a", 58}, {"b", 54}, {"b", 60}, {"z", 66}};
  EXPECT_THAT(counts_on_close(sliding(10ms), inputs),
              ElementsAre("b41..51:2", "a48..58:1", "b50..60:3", "b52..62:2", "b55..65:1"));
}

TEST(Windows, ARecordJoinsASessionUntilThatCloses) {
  EXPECT_THAT(counts_on_close(session(10ms), {{"a", 0}, {"c", 10}, {"a", 10}, {"b", 48}}),
              ElementsAre("a0..10:2", "c10..10:1"));
  EXPECT_THAT(counts_on_close(session(10ms), {{"a", 0}, {"c", 11}, {"a", 10}, {"b", 48}}),
              ElementsAre("a0..0:1", "a10..10:1", "c11..11:1"));
}

TEST(StreamJoin, AWindowThatEndsBeforeItStartsIsRefused) {
  for (const JoinWindows& windows :
       {JoinWindows{-1ms}, {-5ms, 4ms}, {4ms, -5ms}, {Duration::min()}}) {
    EXPECT_THAT(refusal([&](StreamsBuilder& builder) {
                  const auto stream = builder.stream<Text, Text>("in");
                  stream.join(stream, std::plus<>(), windows).to("out");
                }),
                testing::HasSubstr("ends before it starts"));
  }
}

TEST(StreamJoin, CountsADropOnceARecordsWholeSegmentHasExpired) {
  const auto build = [](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .join(builder.stream<Text, Text>("right"), std::plus<>(), {.before = 5ms})
        .to("out");
  };
  EXPECT_EQ(run(build, {{"a", 60'009}, {"a", 100}}).drops, 0);
  EXPECT_EQ(run(build, {{"a", 60'010}, {"a", 100}, {"a", 60'000}}).drops, 1);
}

TEST(Suppress, LogsACommitsKeysInTheOrderOfAJavaHashSet) {
  const auto build = [](StreamsBuilder& builder) {
    builder.table<Text, Text>("in").suppress(until_time_limit(5ms)).to_stream().to("out");
  };
  Text keys;
  for (const Record& record : run(build, {{"p", 0}, {"q", 0}, {"b", 0}, {"a", 1}, {"c", 9}},
                                  "app-KTABLE-SUPPRESS-STATE-STORE-0000000004-changelog")
                                  .records)
    keys += *record.key;
  EXPECT_EQ(keys, "pqba" + Text("qabcp"));
}

TEST(Suppress, LogsAnInitialValueOnlyIfNobodyReadsIt) {
  const auto first_prior_value = [](bool regrouped) {
    const auto build = [&](StreamsBuilder& builder) {
      const auto held = builder.stream<Text, Text>("in")
                            .group_by_key()
                            .aggregate([] { return Text("initial"); },
                                       [](const Text& /*key*/, const Text& value,
                                          const Text& /*so_far*/) { return value; })
                            .suppress(until_time_limit(5ms));
      held.to_stream().to("out");
      if (regrouped)
        held.group_by([](const Text& key, const Text& value) { return std::pair(value, key); })
            .count();
    };
    const Outcome outcome =
        run(build, {{"a", 0}}, "app-KTABLE-SUPPRESS-STATE-STORE-0000000004-changelog");
    return state::HeldUpdate::decode(*outcome.records.at(0).value).prior_value;
  };
  EXPECT_EQ(first_prior_value(false), "initial");
  EXPECT_EQ(first_prior_value(true), std::nullopt);
}

TEST(Describe, SortsNeighboursBySizesThatAreStillGrowing) {
  const auto any = [](const Text& /*key*/, const Text& /*value*/) { return true; };
  const auto same_key = [](const Text& key, const Text& /*value*/) { return key; };
  StreamsBuilder builder;
  const auto input = builder.stream<Text, Text>("in");
  std::ignore = input.filter(any).map(
      [](const Text& key, const Text& value) { return std::pair(key, value); });
  std::ignore = input.select_key(same_key).filter(any);
  EXPECT_THAT(builder.build().describe(),
              testing::HasSubstr("--> KSTREAM-KEY-SELECT-0000000003, KSTREAM-FILTER-0000000001"));
}

}  // namespace
}  // namespace weir
