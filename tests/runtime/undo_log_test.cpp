// A table that is looked up before and behind a repartition runs ahead of the second lookup.
#include <map>

#include "cluster/driver.hpp"
#include "runtime/backlogs.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Text with_row(const Text& value, const std::optional<Text>& row) {
  return value + " " + row.value_or("none");
}

using MakeTable = std::function<KTable<Text, Text>(StreamsBuilder&)>;

KTable<Text, Text> rows(StreamsBuilder& builder) {
  return builder.table<Text, Text>("rows", {}, {.store = "rows"});
}

// Looks a record's key up, and then its value.
TopologyFactory looked_up_twice(const MakeTable& make_table = rows) {
  return [=] {
    StreamsBuilder builder;
    const auto table = make_table(builder);
    builder.stream<Text, Text>("in")
        .left_join(table, with_row)
        .select_key(by_value)
        .left_join(table, with_row)
        .to("out");
    return builder.build();
  };
}

Records keyed(std::uint64_t seed) {
  Random random(seed + 1);
  Records records = backlog(150, 4, seed);
  for (auto& record : records) {
    record.key = Text(1, static_cast<char>('a' + random.below(4)));
    record.partition.reset();
  }
  return records;
}

void produce_both(Counting& cluster, std::uint64_t seed) {
  cluster.input<Text, Text>("in").pipe_all(keyed(seed));
  cluster.input<Text, Text>("rows").pipe_all(keyed(seed + 100));
}

// Of the table's records up to that time, in order.
std::vector<Text> values_until(Timestamp time, const Text& key, std::uint64_t seed) {
  std::vector<Text> values;
  for (const auto& row : keyed(seed + 100)) {
    if (row.key.held == key && time_of(row) <= time) values.push_back(value_of(row));
  }
  return values;
}

// `row_of` gets one value or more.
void expect_rows_as_of_their_time(const MakeTable& make_table,
                                  const std::function<Text(const std::vector<Text>&)>& row_of) {
  in_every_way(
      looked_up_twice(make_table), produce_both, [&](Counting& cluster, std::uint64_t seed) {
        std::multiset<Text> expected;
        for (const auto& record : keyed(seed)) {
          Text result = value_of(record);
          for (const Text& key : {record.key.held.value_or(""), by_value(value_of(record))}) {
            const std::vector<Text> values = values_until(time_of(record), key, seed);
            result += " " + (values.empty() ? "none" : row_of(values));
          }
          expected.insert(result);
        }
        EXPECT_EQ(values_in(cluster), expected);
      });
}

TEST(UndoLog, GivesBothLookupsTheRowOfTheirTime) {
  expect_rows_as_of_their_time(rows, [](const auto& values) { return values.back(); });
}

TEST(UndoLog, WorksBehindViewsAndJoinsOfTables) {
  const auto views = [](StreamsBuilder& builder) {
    const auto table = rows(builder);
    return table.filter([](const Text& value) { return value[0] != 'a'; })
        .join(table.map_values(by_value),
              [](const Text& row, const Text& key) { return row + key; });
  };
  expect_rows_as_of_their_time(views, [](const std::vector<Text>& values) {
    return values.back()[0] == 'a' ? "none" : values.back() + values.back()[0];
  });
}

TEST(UndoLog, WorksForACachedAggregate) {
  const auto firsts_and_lasts = [](StreamsBuilder& builder) {
    return builder.stream<Text, Text>("rows").group_by_key().reduce(
        [](const Text& row, const Text& value) { return row.substr(0, 1) + value; }, "rows");
  };
  expect_rows_as_of_their_time(firsts_and_lasts, [](const std::vector<Text>& values) {
    return values.size() == 1 ? values[0] : values[0][0] + values.back();
  });
}

KTable<Text, Text> index_of(const KStream<Text, Text>& rows) {
  return rows.with_null_values()
      .map_values([](const std::optional<Text>& value) { return value.value_or("-"); })
      .select_key(by_value)
      .to_table({.store = "index"});
}

// The stream waits for the re-keyed rows, so the table that those come from cannot wait for it.
Topology joined_with_table_and_its_index() {
  StreamsBuilder builder;
  const auto table = rows(builder);
  const auto index = index_of(table.to_stream());
  builder.stream<Text, Text>("in").left_join(table, with_row).left_join(index, with_row).to("out");
  return builder.build();
}

TEST(UndoLog, ServesAStreamThatWaitsForTheTablesOwnRepartition) {
  in_every_way(joined_with_table_and_its_index, produce_both,
               [](Counting& cluster, std::uint64_t seed) {
                 const Records rows = keyed(seed + 100);
                 std::multiset<Text> expected;
                 for (const auto& record : keyed(seed)) {
                   Text by_key = "none";
                   Text indexed = "none";
                   for (const auto& row : rows) {
                     if (time_of(row) > time_of(record)) break;
                     if (row.key.held == record.key.held) by_key = value_of(row);
                     if (by_value(value_of(row)) == record.key.held) indexed = value_of(row);
                   }
                   expected.insert(with_row(with_row(value_of(record), by_key), indexed));
                 }
                 EXPECT_EQ(values_in(cluster), expected);
               });
}

// For the same reason one side of this join runs ahead of the other.
Topology joined_with_stream_and_its_index() {
  StreamsBuilder builder;
  const auto rows = builder.stream<Text, Text>("rows");
  const auto in = builder.stream<Text, Text>("in");
  in.left_join(index_of(rows), with_row).to("looked-up");
  in.left_join(rows, with_row, JoinWindows{.before = 9ms, .after = 9ms}).to("out");
  return builder.build();
}

TEST(Backlog, AStreamThatWaitsForARepartitionIsNotLateForItsPartners) {
  in_every_way(
      joined_with_stream_and_its_index, produce_both, [](Counting& cluster, std::uint64_t seed) {
        cluster.advance_stream_time(1h);
        const Records rows = keyed(seed + 100);
        std::multiset<Text> expected;
        for (const auto& record : keyed(seed)) {
          const std::size_t before = expected.size();
          for (const auto& row : rows) {
            if (row.key.held == record.key.held && std::abs(time_of(row) - time_of(record)) <= 9)
              expected.insert(with_row(value_of(record), value_of(row)));
          }
          if (expected.size() == before) expected.insert(with_row(value_of(record), std::nullopt));
        }
        EXPECT_EQ(values_in(cluster), expected);
      });
}

// The entries that a restore would find.
std::set<Bytes> undo_log_of(const ClusterDriver& cluster) {
  std::set<Bytes> keys;
  const broker::Cluster& brokers = application_of(cluster).brokers();
  for (const broker::Partition* log : brokers.topics.history("app-rows-changelog")) {
    for (Offset offset = 0; offset < log->high_watermark(); ++offset) {
      const broker::LogEntry& entry = log->at(offset);
      const Bytes key = entry.record.key.value_or("");
      if (!entry.committed() || !key.starts_with("\xffweir.undo.log\xff")) continue;
      if (entry.record.value) {
        keys.insert(key);
      } else {
        keys.erase(key);
      }
    }
  }
  return keys;
}

// Kafka puts "a" in partition 0 of 2, and "d" in 1.
TEST(UndoLog, IsRestoredIsHiddenFromQueriesAndEmptiesItself) {
  for (const DiskFate disk : {DiskFate::kept, DiskFate::lost}) {
    Counting cluster(2, 1, {}, 0, looked_up_twice());
    const auto table = cluster.input<Text, Text>("rows");
    table.pipe("a", "first", 1);
    cluster.without_settling([&] {
      cluster.slow("in", 10min, 1);
      cluster.input<Text, Text>("in").pipe_all({{"d", "a2", 2}, {"d", "a4", 4}, {"d", "a6", 6}});
      table.pipe_all({{"a", std::nullopt, 3}, {"a", "second", 5}, {"a", "third", 7}});
      cluster.advance_wall_clock(1min);
      EXPECT_THAT(undo_log_of(cluster), SizeIs(3));
      cluster.crash(0, {.disk = disk});
      cluster.start(0);
      cluster.advance_wall_clock(2min);
      std::map<Text, Text> seen;
      for (const auto& row :
           cluster.queries(0).key_value<Text, Text>("rows", {.stale = true}).all())
        seen[row.key] = row.value;
      EXPECT_THAT(seen, ElementsAre(Pair("a", "third")));
      EXPECT_THAT(values_in(cluster), IsEmpty());
    });
    EXPECT_THAT(values_in(cluster), ElementsAre("a2 none first", "a4 none none", "a6 none second"));
    EXPECT_THAT(undo_log_of(cluster), IsEmpty());
  }
}

TEST(UndoLog, HidesNoRowFromARecordThatComesAfterIt) {
  for (const std::int32_t partitions : {1, 2}) {
    for (const TopologyFactory& topology :
         {looked_up_twice(), TopologyFactory(joined_with_table_and_its_index)}) {
      const Counting cluster(partitions, 1, {}, 0, topology);
      cluster.input<Text, Text>("rows").pipe("a", "a9", 9);
      cluster.input<Text, Text>("in").pipe("a", "a1", 1);
      EXPECT_THAT(values_in(cluster), ElementsAre("a1 a9 a9"));
    }
  }
}

TEST(UndoLog, HoldsThePropertiesUnderTheSearchsFaults) {
  const auto inputs = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in", "rows"})(random);
    std::erase_if(records, [](const InputRecord& record) { return !record.key; });
    return records;
  };
  for (const TopologyFactory& topology :
       {looked_up_twice(), TopologyFactory(joined_with_table_and_its_index),
        TopologyFactory(joined_with_stream_and_its_index)})
    EXPECT_EQ(first_failure({.topology = topology, .inputs = inputs, .runs = 40}), "");
}

}  // namespace
}  // namespace weir
