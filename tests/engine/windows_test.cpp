// Windows and stream joins against their definitions, on shuffled input, through a crash.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing_support;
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
    sim::Cluster cluster({.topology = topology, .config = config, .seed = seed});
    const bool two_inputs = cluster.broker().topics.find("right") != nullptr;
    cluster.start(0);
    Times times(12);
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i] = random.between(0, 50);
      cluster.produce(
          {two_inputs && i % 2 == 1 ? "right" : "in", "k", std::to_string(times[i]), times[i]});
      // Two inputs are merged by timestamp, and the model goes by arrival.
      if (two_inputs) cluster.settle();
      if (i % 4 != 3) continue;
      cluster.settle();
      cluster.inject(0, {.disk = random.one_in(2) ? sim::DiskFate::kept : sim::DiskFate::lost});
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
    std::set<std::size_t> matched_on_arrival;
    for (std::size_t left = 0; left < times.size(); left += 2) {
      for (std::size_t right = 1; right < times.size(); right += 2) {
        if (times[right] < times[left] - 2 || times[right] > times[left] + 5) continue;
        results.insert(shown(times[left], times[right]));
        matched.insert({left, right});
        matched_on_arrival.insert(std::max(left, right));
      }
    }
    Timestamp stream_time = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
      stream_time = std::max(stream_time, times[i]);
      // As in Kafka Streams, a record that comes after its window does not wait out the grace
      // period.
      const bool waits = times[i] + (i % 2 == 0 ? 5 : 2) >= stream_time;
      if (!(waits ? matched : matched_on_arrival).contains(i))
        results.insert(i % 2 == 0 ? shown(times[i], -1) : shown(-1, times[i]));
    }
    return results;
  });
}

}  // namespace
}  // namespace weir
