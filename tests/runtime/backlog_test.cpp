// A backlog changes no result. Expected values come from loops over the input.
#include <map>
#include <set>

#include "cluster/driver.hpp"
#include "operators/repartition_records.hpp"
#include "runtime/backlogs.hpp"
#include "support/faults.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Counts = std::map<Text, std::int64_t>;

Text name_of(const Text& key, Timestamp start) { return key + "@" + std::to_string(start); }

template <class Table>
void send_windows(const Table& table) {
  table.to_stream()
      .select_key([](const Windowed<Text>& key, const auto& /*value*/) {
        return name_of(key.key, key.window.start);
      })
      .to("out");
}

KStream<Text, Text> rekeyed(StreamsBuilder& builder, const Text& topic, int repartitions = 1) {
  KStream<Text, Text> stream = builder.stream<Text, Text>(topic);
  for (int hop = 1; hop < repartitions; ++hop) {
    stream = stream.select_key([hop](const Text& value) { return value + std::to_string(hop); })
                 .repartition({.name = topic + std::to_string(hop)});
  }
  return stream.select_key(by_value).repartition({.name = topic + "-by-value"});
}

TopologyFactory counts_by_value(int repartitions = 1) {
  return [=] {
    StreamsBuilder builder;
    send_windows(
        rekeyed(builder, "in", repartitions).group_by_key().windowed_by(tumbling(10ms)).count("n"));
    return builder.build();
  };
}

Counts counted(const Records& records) {
  Counts counts;
  for (const auto& record : records)
    ++counts[name_of(by_value(value_of(record)), time_of(record) / 10 * 10)];
  return counts;
}

Counts counts_in(const ClusterDriver& cluster) {
  return detail::last_values(cluster.output<Text, std::int64_t>("out").read());
}

void produce_backlog(Counting& cluster, std::uint64_t seed) {
  cluster.input<Text, Text>("in").pipe_all(backlog(150, 4, seed));
}

TEST(Backlog, LosesNoRecordBehindAnyNumberOfRepartitions) {
  for (const int repartitions : {1, 3}) {
    in_every_way(counts_by_value(repartitions), produce_backlog,
                 [](Counting& cluster, std::uint64_t seed) {
                   EXPECT_EQ(counts_in(cluster), counted(backlog(150, 4, seed)));
                 });
  }
}

const TimersSpec<Text> silences{.name = "silences"};

class Watchdog : public Processor<Text, Text> {
  void init(Context& context) override {
    timers_ = context.timers(silences, [&context](const Text& key, Timestamp due) {
      context.forward(key, name_of(key, due));
    });
  }
  void process(const Record& record, Context& /*context*/) override {
    timers_.set(record.key, record.timestamp + 31);
  }
  Timers<Text> timers_;
};

TEST(Backlog, NeitherSetsOffATimeoutNorHidesOne) {
  const auto topology = [] {
    StreamsBuilder builder;
    rekeyed(builder, "in").process([] { return Watchdog(); }, {.stores = {silences}}).to("out");
    return builder.build();
  };
  in_every_way(topology, produce_backlog, [](Counting& cluster, std::uint64_t seed) {
    cluster.advance_stream_time(1h);
    std::multiset<Text> expected;
    std::map<Text, Timestamp> due;
    for (const auto& record : backlog(150, 4, seed)) {
      const Text key = by_value(value_of(record));
      if (due.contains(key) && due[key] < time_of(record)) expected.insert(name_of(key, due[key]));
      due[key] = time_of(record) + 31;
    }
    for (const auto& [key, time] : due) expected.insert(name_of(key, time));
    ASSERT_GT(expected.size(), due.size());
    EXPECT_EQ(values_in(cluster), expected);
  });
}

TEST(Backlog, AStreamMeetsEachRowOfARekeyedTableAsOfItsTime) {
  const auto topology = [] {
    StreamsBuilder builder;
    const auto rows = rekeyed(builder, "rows").to_table({.store = "rows"});
    rekeyed(builder, "in", 2)
        .left_join(rows,
                   [](const Text& value, const std::optional<Text>& row) {
                     return value + " " + row.value_or("none");
                   })
        .to("out");
    return builder.build();
  };
  const auto rows = [](std::uint64_t seed) { return backlog(150, 4, seed + 100); };
  in_every_way(
      topology,
      [&](Counting& cluster, std::uint64_t seed) {
        produce_backlog(cluster, seed);
        cluster.input<Text, Text>("rows").pipe_all(rows(seed));
      },
      [&](Counting& cluster, std::uint64_t seed) {
        std::multiset<Text> expected;
        for (const auto& record : backlog(150, 4, seed)) {
          Text found = "none";
          for (const auto& row : rows(seed)) {
            if (time_of(row) <= time_of(record) && value_of(row)[0] == value_of(record)[0])
              found = value_of(row);
          }
          expected.insert(value_of(record) + " " + found);
        }
        EXPECT_EQ(values_in(cluster), expected);
      });
}

// The task reads the repartition that it writes, so its input cannot wait for that.
Topology joined_with_itself() {
  StreamsBuilder builder;
  const auto in = builder.stream<Text, Text>("in");
  in.left_join(
        in.select_key([](const Text& /*value*/) { return Text("k"); }),
        [](const Text& left, const std::optional<Text>& right) {
          return left + " " + right.value_or("none");
        },
        JoinWindows{.before = -1ms, .after = 4ms})
      .to("out");
  return builder.build();
}

Records with_one_key(Records records) {
  for (auto& record : records) record.partition.reset();
  return records;
}

TEST(Backlog, AJoinWithItsOwnRekeyedInputFindsEveryPair) {
  in_every_way(
      joined_with_itself,
      [](Counting& cluster, std::uint64_t seed) {
        cluster.input<Text, Text>("in").pipe_all(with_one_key(backlog(150, 4, seed)));
      },
      [](Counting& cluster, std::uint64_t seed) {
        cluster.advance_stream_time(1h);
        const Records records = backlog(150, 4, seed);
        std::multiset<Text> expected;
        for (const auto& left : records) {
          const std::size_t before = expected.size();
          for (const auto& right : records) {
            const Timestamp distance = time_of(right) - time_of(left);
            if (distance >= 1 && distance <= 4)
              expected.insert(value_of(left) + " " + value_of(right));
          }
          if (expected.size() == before) expected.insert(value_of(left) + " none");
        }
        EXPECT_EQ(values_in(cluster), expected);
      });
}

struct Written {
  std::int64_t records = 0;
  std::int64_t watermarks = 0;
  std::int64_t commits = 0;
};

Written written_to(const ClusterDriver& cluster, const Text& topic) {
  Written written;
  const broker::Cluster& brokers = application_of(cluster).brokers();
  for (const broker::Partition* log : brokers.topics.history(topic)) {
    for (Offset offset = 0; offset < log->high_watermark(); ++offset) {
      const broker::LogEntry& entry = log->at(offset);
      if (entry.marker) {
        ++written.commits;
      } else {
        ++(operators::TimeMarker::from(entry.record.view()) ? written.watermarks : written.records);
      }
    }
  }
  return written;
}

TEST(Backlog, ACycleTakesNoRoundTripForEachRecord) {
  const auto crossed = [] {
    StreamsBuilder builder;
    const auto left = builder.table<Text, Text>("in", {}, {.store = "left"});
    const auto right = builder.table<Text, Text>("other", {}, {.store = "right"});
    const auto both = [](const Text& a, const Text& b) { return a + b; };
    left.join(right, by_value, both).to_stream().to("out");
    right.join(left, by_value, both).to_stream().to("out");
    return builder.build();
  };
  Counting cluster(3, 2, {{"statestore.cache.max.bytes", "0"}}, 0, crossed);
  cluster.without_settling([&] {
    for (const Text topic : {"in", "other"}) {
      Records rows = with_one_key(backlog(400, 3, topic.size()));
      for (auto& row : rows) row.key = Text(1, static_cast<char>('a' + (time_of(row) % 7)));
      cluster.input<Text, Text>(topic).pipe_all(rows);
    }
  });
  EXPECT_THAT(values_in(cluster), Not(IsEmpty()));
  EXPECT_LT(written_to(cluster, "out").commits, 100);
}

TEST(Backlog, WatermarksCostRecordsForEachCommitAndNoneAtRest) {
  Counting cluster(3, 1, {}, 0, counts_by_value());
  cluster.input<Text, Text>("in").pipe_all(backlog(2000, 3, 0));
  cluster.advance_wall_clock(3h);
  const Written written = written_to(cluster, "app-in-by-value-repartition");
  EXPECT_EQ(written.records, 2000);
  EXPECT_GT(written.watermarks, 0);
  // Of the two tasks with input.
  EXPECT_LE(written.watermarks, 2 * written.commits);
  EXPECT_LT(written.watermarks, 60);
}

TEST(Backlog, ARepartitionThatNeedsNoOrderIsAsInKafkaStreams) {
  const auto topology = [] {
    StreamsBuilder builder;
    rekeyed(builder, "in").group_by_key().count("n").to_stream().to("out");
    return builder.build();
  };
  Counting cluster(3, 1, {}, 0, topology);
  cluster.input<Text, Text>("in").pipe_all(backlog(20, 3, 0));
  const broker::Cluster& brokers = application_of(cluster).brokers();
  for (const broker::Partition* log : brokers.topics.history("app-in-by-value-repartition")) {
    for (Offset offset = 0; offset < log->high_watermark(); ++offset)
      EXPECT_THAT(log->at(offset).record.headers, IsEmpty());
  }
  EXPECT_EQ(written_to(cluster, "app-in-by-value-repartition").records, 20);
}

TEST(Backlog, TheWritersHeaderStaysInItsTopic) {
  const auto topology = [] {
    StreamsBuilder builder;
    rekeyed(builder, "in").merge(builder.stream<Text, Text>("other")).to("out");
    return builder.build();
  };
  const Counting cluster(2, 1, {}, 0, topology);
  const Headers own{{"trace", "1"}, {"weir.writer", "12345678"}};
  cluster.input<Text, Text>("in").pipe("k", "a", 1, own);
  EXPECT_THAT((cluster.output<Text, Text>("out").read()),
              ElementsAre(Field(&TestRecord<Text, Text>::headers, own)));
}

TEST(Backlog, WaitsForAPartitionOnlyWhileThatHasInputAndWithinItsMemory) {
  Counting cluster(3, 1, {{"input.buffer.max.bytes", "20000"}}, 0, counts_by_value());
  Records records = backlog(3000, 2, 0, 100);
  cluster.without_settling([&] {
    cluster.slow("in", 1min, 1);
    cluster.slow("in", 10min, 2);
    records.push_back({"k", "a", 1, {}, 1});
    cluster.input<Text, Text>("in").pipe_all(records);
    cluster.advance_wall_clock(30s);
    EXPECT_THAT(counts_in(cluster), IsEmpty());
    EXPECT_THAT(cluster.metric(0, "weir_input_buffer_bytes"), AllOf(Gt(5000), Lt(21'000)));

    // Partition 2 cannot be fetched yet, but it is empty.
    cluster.advance_wall_clock(1min);
    EXPECT_EQ(counts_in(cluster), counted(records));
  });
}

// In turns of equal size, the small partition would reach its end with the other at a quarter.
TEST(Backlog, AWorkersTasksKeepPaceThoughTheirPartitionsDifferInSize) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Counting cluster(2, 1, {}, seed, counts_by_value());
    Records records = backlog(15'000, 2, 0);
    for (std::size_t i = 0; i < records.size(); i += 5) records[i].partition = 1;
    // A slow thread always finds its whole backlog fetched.
    cluster.slow_work({.per_input = 1ms});
    cluster.input<Text, Text>("in").pipe_all(records);

    Timestamp latest = 0;
    Timestamp widest_gap = 0;
    for (const auto& record : cluster.output<Text, Text>("app-in-by-value-repartition").read()) {
      latest = std::max(latest, record.timestamp);
      widest_gap = std::max(widest_gap, latest - record.timestamp);
    }
    EXPECT_GT(widest_gap, 0);
    EXPECT_LT(widest_gap, latest / 2) << "seed " << seed;
  }
}

TopologyFactory windows_of_windows(bool suppressed, Duration grace = 0ms) {
  return [=] {
    StreamsBuilder builder;
    const auto grouped = builder.stream<Text, Text>("in").group_by_key().windowed_by(
        tumbling(10ms).grace(grace).emit(suppressed ? EmitStrategy::on_update
                                                    : EmitStrategy::on_close));
    auto finals = grouped.count("first");
    if (suppressed) finals = finals.suppress(until_window_closes());
    send_windows(finals.to_stream()
                     .group_by([](std::int64_t /*count*/) { return Text("all"); })
                     .windowed_by(tumbling(10ms).emit(EmitStrategy::on_close))
                     .reduce(std::plus<>(), "second"));
    return builder.build();
  };
}

TEST(FinalResults, KeepTheirWindowOpenDownstreamWhileTheyAreHeld) {
  for (const bool suppressed : {false, true}) {
    Counting cluster(2, 2, {}, 0, windows_of_windows(suppressed));
    const auto in = cluster.input<Text, Text>("in");
    in.pipe_all({{"quiet", "v", 3, {}, 1}});
    for (const int time : {1, 12, 23, 34}) in.pipe_all({{"busy", "v", time, {}, 0}});
    EXPECT_THAT(counts_in(cluster), IsEmpty());

    for (const int instance : {0, 1}) {
      cluster.crash(instance, {.disk = DiskFate::lost});
      cluster.start(instance);
    }
    in.pipe_all({{"quiet", "v", 31, {}, 1}});
    EXPECT_THAT(counts_in(cluster), ElementsAre(Pair("all@0", 2), Pair("all@10", 1)));
    EXPECT_EQ(cluster.dropped(), 0);
  }
}

TEST(FinalResults, OfAnEmptyPartitionAreNotWaitedFor) {
  const Counting cluster(2, 1, {}, 0, windows_of_windows(false));
  for (const int time : {1, 12, 23})
    cluster.input<Text, Text>("in").pipe_all({{"busy", "v", time, {}, 0}});
  EXPECT_THAT(counts_in(cluster), ElementsAre(Pair("all@0", 1)));
}

TEST(FinalResults, AreNotOvertakenByAnAdvanceWithinTheirGrace) {
  for (const std::int32_t partitions : {1, 2}) {
    Counting cluster(partitions, 1, {}, 0, windows_of_windows(false, 5ms));
    cluster.input<Text, Text>("in").pipe("k", "v", 1);
    cluster.advance_stream_time(12);
    cluster.advance_stream_time(15);
    EXPECT_THAT(counts_in(cluster), ElementsAre(Pair("all@0", 1)));
  }
}

std::vector<InputRecord> disorderly(Random& random) {
  std::vector<InputRecord> records = nasty_records({"in"})(random);
  for (InputRecord& record : records) record.value = record.value.value_or("0");
  std::erase_if(records, [](const InputRecord& record) { return !record.key; });
  return records;
}

TEST(Backlog, HoldsThePropertiesUnderTheSearchsFaults) {
  for (const TopologyFactory& topology :
       {counts_by_value(2), windows_of_windows(true), TopologyFactory(joined_with_itself)}) {
    for (const char* buffer : {"0", "67108864"}) {
      EXPECT_EQ(first_failure({.topology = topology,
                               .inputs = disorderly,
                               .config = {{"input.buffer.max.bytes", buffer}},
                               .runs = 20}),
                "");
    }
  }
}

}  // namespace
}  // namespace weir
