#include <gmock/gmock.h>

#include <limits>
#include <ranges>

#include "support/faults.hpp"
#include "topology/lint.hpp"
#include "weir/test_driver.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

using WindowCounts = KTable<Windowed<Text>, std::int64_t>;

WindowCounts counts_in(StreamsBuilder& builder, const auto& windows) {
  return builder.stream<Text, MaybeText>("in").group_by_key().windowed_by(windows).count("counts");
}

WindowCounts totals_of(const WindowCounts& counts, EmitStrategy when = EmitStrategy::on_close) {
  return counts.group_by_window().emit(when).reduce(std::plus<>(), "totals");
}

// With keys such as "all 0-10".
void write_counts(const WindowCounts& counts, const Text& topic = "out") {
  counts.to_stream()
      .map([](const Windowed<Text>& key, std::int64_t count) {
        return std::pair(
            key.key + " " + std::to_string(key.window.start) + "-" + std::to_string(key.window.end),
            std::to_string(count));
      })
      .to(topic);
}

// As one backlog.
void send_keys(Rig& rig, const std::vector<std::pair<Text, Timestamp>>& keys) {
  std::vector<InputRecord> records;
  records.reserve(keys.size());
  for (const auto& [key, time] : keys) records.push_back({"in", key, "", time});
  rig.send(records);
}

TEST(GroupByWindow, CountsEachWindowOnceWithItsFinalResult) {
  Rig rig([](StreamsBuilder& builder) {
    write_counts(totals_of(counts_in(builder, tumbling(10ms).grace(5ms)), EmitStrategy::on_update));
  });
  send_keys(rig, {{"a", 0}, {"a", 2}, {"b", 3}, {"a", 9}, {"a", 14}, {"b", 4}});
  EXPECT_THAT(rig.take(), IsEmpty());

  rig.crash_and_restart();
  send_keys(rig, {{"c", 15}});
  EXPECT_THAT(rig.take(), ElementsAre("all 0-10=3@9", "all 0-10=5@9"));
  EXPECT_EQ(rig.dropped(), 0);
}

TEST(GroupByWindow, KeepsOverlappingWindowsApartOnAnyNumberOfPartitions) {
  for (const std::int32_t partitions : {1, 2, 4}) {
    SCOPED_TRACE(partitions);
    Rig rig(
        [](StreamsBuilder& builder) {
          write_counts(totals_of(counts_in(builder, hopping(10ms, 4ms))));
        },
        {}, {{"in", partitions}});
    send_keys(rig, {{"a", 0}, {"b", 3}, {"c", 4}, {"a", 9}, {"d", 10}, {"b", 13}, {"c", 30}});
    rig.advance_stream_time(100);
    EXPECT_THAT(rig.take(), ElementsAre("all 0-10=4@9", "all 4-14=4@13", "all 8-18=3@17",
                                        "all 12-22=1@21", "all 24-34=1@33", "all 28-38=1@37"));
    EXPECT_EQ(rig.dropped(), 0);
  }
}

TEST(GroupByWindow, GroupsByANewKeyAndLeavesOutRejectedRowsAndNullKeys) {
  const auto first_letter = [](const Windowed<Text>& word, std::int64_t) {
    return word.key == "skip" ? MaybeText() : word.key.substr(0, 1);
  };
  Rig rig(
      [&](StreamsBuilder& builder) {
        write_counts(counts_in(builder, tumbling(10ms).emit(EmitStrategy::on_close))
                         .filter([](std::int64_t count) { return count < 3; })
                         .group_by_window(first_letter)
                         .count("words")
                         .suppress(until_window_closes()));
      },
      {}, {{"in", 3}});
  send_keys(rig, {{"ant", 1}, {"ape", 2}, {"ape", 3}, {"bee", 4}, {"skip", 5}, {"ant", 11}});
  send_keys(rig, {{"bat", 12}, {"bat", 13}, {"bat", 14}});
  rig.advance_stream_time(20);
  EXPECT_THAT(rig.take(), UnorderedElementsAre("a 0-10=2@9", "b 0-10=1@9", "a 10-20=1@19"));
  EXPECT_EQ(rig.dropped(), 0);
}

TEST(GroupByWindow, CanFollowItself) {
  Rig rig(
      [](StreamsBuilder& builder) {
        const WindowCounts keys_by_count =
            counts_in(builder, hopping(10ms, 5ms))
                .group_by_window([](std::int64_t count) { return std::to_string(count); })
                .count("keys-by-count");
        write_counts(keys_by_count.group_by_window().emit(EmitStrategy::on_close).count("kinds"));
      },
      {}, {{"in", 2}});
  send_keys(rig, {{"a", 1}, {"b", 6}, {"a", 7}, {"c", 8}});
  rig.advance_stream_time(15);
  // The counts are 2, 1 and 1 in the first window, and all 1 in the second.
  EXPECT_THAT(rig.take(), ElementsAre("all 0-10=2@9", "all 5-15=1@14"));
}

TEST(GroupByWindow, ClosesAWindowAsSoonAsEveryTaskHas) {
  for (const std::int32_t partitions : {1, 2}) {
    const TopologyTestDriver driver(topology_of([](StreamsBuilder& builder) {
                                      totals_of(counts_in(builder, hopping(10ms, 5ms)))
                                          .suppress(until_window_closes())
                                          .to_stream()
                                          .to("out");
                                    }),
                                    {.partitions = partitions});
    const auto in = driver.input<Text, Text>("in");
    const auto out = driver.output<Windowed<Text>, std::int64_t>("out");
    in.pipe_all({{"a", "", 1, {}, 0}, {"b", "", 2, {}, partitions - 1}, {"a", "", 9, {}, 0}});
    if (partitions > 1) in.pipe_all({{"a", "", 12, {}, 0}});
    EXPECT_THAT(out.table(), IsEmpty());
    in.pipe_all({{"b", "", 10, {}, partitions - 1}});
    EXPECT_THAT(out.table(), ElementsAre(Pair(Windowed<Text>{"all", {0, 10}}, 3)));
  }
}

TEST(GroupByWindow, ForgetsWindowsThatHaveClosed) {
  TopologyTestDriver driver(topology_of([](StreamsBuilder& builder) {
    totals_of(counts_in(builder, tumbling(10ms).retention(1h)));
  }));
  const auto in = driver.input<Text, Text>("in");
  for (const int time : {1, 11, 21, 22, 31}) in.pipe("a", "", time);
  EXPECT_THAT((driver.store<Windowed<Text>, std::int64_t>("totals").table()),
              ElementsAre(Pair(Windowed<Text>{"all", {20, 30}}, 2)));
}

TEST(GroupByWindow, DropsAResultWhoseEndIsCutToThatOfAnEarlierWindow) {
  constexpr Timestamp last = std::numeric_limits<Timestamp>::max();
  TopologyTestDriver driver(topology_of([](StreamsBuilder& builder) {
    totals_of(counts_in(builder, hopping(10ms, 5ms))).to_stream().to("out");
  }));
  // Its last digit is 7, so windows start 12, 7 and 2 ms before it.
  driver.input<Text, Text>("in").pipe_all({{"a", "", last - 3}, {"a", "", last - 1}});
  driver.advance_stream_time(last);
  EXPECT_THAT((driver.output<Windowed<Text>, std::int64_t>("out").table()),
              ElementsAre(Pair(Windowed<Text>{"all", {last - 12, last - 2}}, 1),
                          Pair(Windowed<Text>{"all", {last - 7, last}}, 2)));
  EXPECT_EQ(driver.dropped(), 1);
  EXPECT_THAT(driver.drop_report(), ElementsAre(HasSubstr("KTABLE-SELECT")));
}

// Each lint as "rule name".
std::vector<Text> lint_of_wiring(const Wiring& build) {
  std::vector<Text> found;
  for (const Lint& each : lint(graph_of(topology_of(build)()), {}, {}))
    found.push_back(each.rule + (" " + each.name));
  return found;
}

TEST(GroupByWindow, AddsABufferOnlyBehindATableThatSendsUpdates) {
  EXPECT_THAT(lint_of_wiring([](StreamsBuilder& builder) {
                counts_in(builder, tumbling(10ms)).group_by_window({.name = "top"}).count("totals");
              }),
              ElementsAre("unbounded_suppress top-final-store"));
  EXPECT_THAT(lint_of_wiring([](StreamsBuilder& builder) {
                totals_of(counts_in(builder, tumbling(10ms))
                              .suppress(until_window_closes().named("own").max_records(9))
                              .map_values([](std::int64_t count) { return -count; }));
              }),
              IsEmpty());
  // Only the first aggregation puts a record in many windows.
  EXPECT_THAT(lint_of_wiring([](StreamsBuilder& builder) {
                totals_of(counts_in(builder, hopping(3s, 1ms).emit(EmitStrategy::on_close)));
              }),
              ElementsAre("many_windows counts"));
}

TEST(GroupByWindow, RefusesWindowsThatKeysDoNotShareOrThatNeverClose) {
  EXPECT_THAT(
      refusal([](StreamsBuilder& builder) { totals_of(counts_in(builder, session(5ms))); }),
      AllOf(HasSubstr("follows session windows"), HasSubstr("Use tumbling or hopping windows")));
  EXPECT_THAT(refusal([](StreamsBuilder& builder) { totals_of(counts_in(builder, sliding(5ms))); }),
              HasSubstr("follows sliding windows"));
  EXPECT_THAT(refusal([](StreamsBuilder& builder) {
                const WindowCounts counts = counts_in(builder, tumbling(5ms));
                totals_of(counts.join(counts, std::plus<>()));
              }),
              HasSubstr("does not come from a windowed aggregation"));
  EXPECT_THAT(refusal([](StreamsBuilder& builder) {
                totals_of(counts_in(builder, tumbling(5ms)).to_stream().to_table());
              }),
              HasSubstr("does not come from a windowed aggregation"));
}

TEST(GroupByWindow, AnAdvanceClosesNoTotalWhileItsWindowIsInItsGrace) {
  for (const std::int32_t partitions : {1, 3}) {
    SCOPED_TRACE(partitions);
    Rig rig(
        [](StreamsBuilder& builder) {
          write_counts(totals_of(counts_in(builder, tumbling(10ms).grace(5ms))));
        },
        {}, {{"in", partitions}});
    rig.advance_stream_time(14);
    send_keys(rig, {{"a", 9}});
    rig.advance_stream_time(15);
    EXPECT_THAT(rig.take(), ElementsAre("all 0-10=1@9"));
    EXPECT_EQ(rig.dropped(), 0);
  }
}

// An empty partition keeps no window open, or a quiet one would stop all totals.
TEST(GroupByWindow, ReportsAResultAsLateIfItsPartitionWasEmptyWhenTheWindowClosed) {
  TopologyTestDriver driver(topology_of([](StreamsBuilder& builder) {
                              totals_of(counts_in(builder, tumbling(10ms))).to_stream().to("out");
                            }),
                            {.partitions = 2});
  const auto in = driver.input<Text, Text>("in");
  in.pipe_all({{"a", "", 1, {}, 0}, {"a", "", 10, {}, 0}});
  in.pipe_all({{"b", "", 2, {}, 1}, {"b", "", 11, {}, 1}});
  driver.advance_stream_time(20);
  EXPECT_THAT((driver.output<Windowed<Text>, std::int64_t>("out").table()),
              ElementsAre(Pair(Windowed<Text>{"all", {0, 10}}, 1),
                          Pair(Windowed<Text>{"all", {10, 20}}, 2)));
  EXPECT_EQ(driver.dropped(), 1);
}

std::int32_t input_partition_of(const Text& key) { return partition_for(key, 3); }

// By input partition: the stream time that all others with records had reached before its first.
std::map<std::int32_t, Timestamp> time_before_first_record(const RunInput& produced) {
  std::map<std::int32_t, Timestamp> before;
  std::map<std::int32_t, Timestamp> stream_times;
  Timestamp reached = 0;
  for (const std::vector<InputRecord>& backlog : produced.backlogs) {
    for (const InputRecord& record : backlog) {
      if (!record.key) continue;
      const std::int32_t partition = input_partition_of(*record.key);
      before.try_emplace(partition, reached);
      stream_times[partition] = std::max(stream_times[partition], record.timestamp.value_or(0));
    }
    if (!stream_times.empty())
      reached = std::max(reached, std::ranges::min(std::views::values(stream_times)));
  }
  return before;
}

// Each result that the first aggregation sends must be in its total, unless the total could close
// before the result's partition had any record.
void expect_totals_under_faults(Duration grace,
                                const std::function<WindowCounts(StreamsBuilder&)>& final_counts) {
  std::size_t windows = 0;
  const auto check = [&](const topologies::Application& cluster, const RunInput& produced) {
    const std::map<std::int32_t, Timestamp> before = time_before_first_record(produced);
    struct Total {
      int on_time = 0;
      int maybe_late = 0;
    };
    std::map<Text, Total> totals;
    for (const auto& [key, count] : table_in(cluster, "finals")) {
      const std::size_t space = key.find(' ');
      const Timestamp closes_at = std::stoll(key.substr(key.find('-') + 1)) + grace.count();
      const bool on_time = closes_at > before.at(input_partition_of(key.substr(0, space)));
      Total& total = totals["all" + key.substr(space)];
      (on_time ? total.on_time : total.maybe_late) += std::stoi(count);
    }
    std::map<Text, Text> out = table_in(cluster, "out");
    for (const auto& [window, total] : totals) {
      const auto row = out.extract(window);
      EXPECT_THAT(row ? std::stoi(row.mapped()) : 0,
                  AllOf(Ge(total.on_time), Le(total.on_time + total.maybe_late)))
          << window;
      windows += total.maybe_late == 0 ? 1 : 0;
    }
    EXPECT_THAT(out, IsEmpty());
  };
  const TopologyFactory topology = topology_of([&](StreamsBuilder& builder) {
    const WindowCounts counts = final_counts(builder);
    write_counts(counts, "finals");
    write_counts(totals_of(counts, EmitStrategy::on_update));
  });
  EXPECT_EQ(first_failure({.topology = topology, .inputs = nasty_records({"in"}), .check = check}),
            "");
  EXPECT_GT(windows, 0);
}

TEST(GroupByWindow, MissesNoResultThatIsSentOnCloseUnderFaults) {
  expect_totals_under_faults(4ms, [](StreamsBuilder& builder) {
    return counts_in(builder, hopping(7ms, 3ms).grace(4ms).emit(EmitStrategy::on_close))
        .map_values([](std::int64_t count) { return 2 * count; }, {.store = "doubled"});
  });
}

TEST(GroupByWindow, MissesNoSuppressedResultUnderFaults) {
  expect_totals_under_faults(4ms, [](StreamsBuilder& builder) {
    return counts_in(builder, hopping(7ms, 3ms).grace(4ms)).suppress(until_window_closes());
  });
}

// A time limit sends results out of the order of their windows.
TEST(GroupByWindow, MissesNoResultBehindATimeLimitUnderFaults) {
  expect_totals_under_faults(0ms, [](StreamsBuilder& builder) {
    return counts_in(builder, hopping(7ms, 3ms).emit(EmitStrategy::on_close))
        .suppress(until_time_limit(9ms));
  });
  expect_totals_under_faults(0ms, [](StreamsBuilder& builder) {
    return counts_in(builder, hopping(7ms, 3ms))
        .suppress(until_time_limit(9ms))
        .suppress(until_window_closes());
  });
}

}  // namespace
}  // namespace weir
