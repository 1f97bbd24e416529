#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Text pair_of(const MaybeText& left, const MaybeText& right) {
  return left.value_or("-") + "," + right.value_or("-");
}

Text itself(const Text& value) { return value; }

KTable<Text, Text> versioned(StreamsBuilder& builder, const Text& topic = "rows") {
  return builder.table<Text, Text>(topic, {}, {.store = topic + "-store", .history = 10ms});
}

TEST(VersionedTables, AStreamMeetsTheRowOfItsOwnTime) {
  Rig rig([](StreamsBuilder& builder) {
    const auto loud = versioned(builder).map_values([](const Text& row) { return row + "!"; });
    builder.stream<Text, Text>("in").left_join(loud, pair_of).to("out");
  });
  rig.send(
      {{"rows", "k", "a", 2}, {"rows", "k", "c", 8}, {"rows", "k", {}, 6}, {"rows", "k", "b", 4}});
  rig.crash_and_restart();
  for (const Timestamp time : {1, 3, 4, 7, 9}) rig.send("in", "k", "v", time);
  EXPECT_THAT(rig.take(), ElementsAre("k=v,-@1", "k=v,a!@3", "k=v,b!@4", "k=v,-@7", "k=v,c!@9"));
}

TEST(VersionedTables, AnOlderUpdateShowsInAStreamButChangesNoJoinOrGroup) {
  Rig rig([](StreamsBuilder& builder) {
    const auto rows = versioned(builder);
    rows.to_stream().to("updates");
    rows.left_join(builder.table<Text, Text>("other"), pair_of).to_stream().to("out");
    rows.group_by([](const Text& row) { return std::pair(Text("all"), row); })
        .reduce(std::plus<>(), [](const Text& all, const Text&) { return all; })
        .to_stream()
        .to("groups");
  });
  rig.send({{"rows", "k", "new", 20}, {"rows", "k", "older", 10}, {"rows", "k", "too old", 9}});
  EXPECT_THAT(rig.take("updates"), ElementsAre("k=new@20", "k=older@10"));
  EXPECT_THAT(rig.take(), ElementsAre("k=new,-@20"));
  EXPECT_THAT(rig.take("groups"), ElementsAre("all=new@20"));
  EXPECT_EQ(rig.dropped(), 2);
}

TEST(VersionedTables, ADeleteThatIsTooOldChangesNothingAlsoAfterARestore) {
  Rig rig([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").left_join(versioned(builder), pair_of).to("out");
  });
  rig.send({{"rows", "k", "a", 1}, {"rows", "k", "b", 20}, {"rows", "k", {}, 5}});
  rig.send("in", "k", "v", 12);
  rig.crash_and_restart();
  rig.send("in", "k", "v", 12);
  EXPECT_THAT(rig.take(), ElementsAre("k=v,a@12", "k=v,a@12"));
}

TEST(WindowedTables, AJoinedOnesChangelogKeepsWhatTheOtherSideCanStillUpdate) {
  Rig rig([](StreamsBuilder& builder) {
    const auto windows_of = [&](const char* topic) {
      return builder.stream<Text, Text>(topic).group_by_key().windowed_by(tumbling(5ms));
    };
    const auto windows = windows_of("in");
    windows.count("alone");
    windows.count("left").join(windows_of("rows").count("right"), std::plus<>());
  });
  const auto start_of = [&](const Text& store) {
    return rig.cluster().brokers().topics.at({"app-" + store + "-changelog", 0}).start();
  };
  rig.send("in", "k", "v", 1);
  rig.send("in", "k", "v", 100);
  rig.wait(1min);
  EXPECT_GT(start_of("alone"), 0);
  EXPECT_EQ(start_of("left"), 0);
  rig.send("rows", "k", "v", 100);
  rig.send("in", "k", "v", 101);
  rig.wait(1min);
  EXPECT_GT(start_of("left"), 0);
}

TEST(VersionedTables, WhatTheyCannotDoIsRefused) {
  EXPECT_THAT(refusal([](StreamsBuilder& b) { versioned(b).suppress(until_time_limit(1ms)); }),
              HasSubstr("would lose versions"));
  EXPECT_THAT(
      refusal([](StreamsBuilder& b) { b.global_table<Text, Text>("g", {}, {.history = 1ms}); }),
      HasSubstr("cannot be versioned"));
  EXPECT_THAT(refusal([](StreamsBuilder& b) {
                b.stream<Text, Text>("in")
                    .group_by_key()
                    .windowed_by(tumbling(1ms))
                    .count({.history = 1ms});
              }),
              HasSubstr("cannot be versioned"));
  for (const bool with_history : {false, true}) {
    EXPECT_THAT(refusal([&](StreamsBuilder& b) {
                  b.stream<Text, Text>("in").join(
                      with_history ? versioned(b) : b.table<Text, Text>("rows"), pair_of,
                      {.grace = 11ms});
                }),
                HasSubstr("at least as much history"));
  }
}

void patient_join(StreamsBuilder& builder) {
  builder.stream<Text, Text>("in").left_join(versioned(builder), pair_of, {.grace = 5ms}).to("out");
}

TEST(JoinGrace, LetsARowArriveAfterItsRecord) {
  Rig rig(patient_join);
  rig.send({{"in", "b", "1", 10}, {"in", "a", "2", 10}, {"in", "a", "3", 9}});
  rig.send({{"rows", "a", "then", 10}, {"rows", "a", "later", 11}});
  rig.crash_and_restart();
  rig.send("in", "c", "4", 13);
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.send("in", "c", "5", 15);
  EXPECT_THAT(rig.take(), ElementsAre("a=3,-@9", "a=2,then@10", "b=1,-@10"));
  rig.send({{"in", "a", "late", 9}, {"in", {}, "keyless", 14}});
  EXPECT_THAT(rig.take(), ElementsAre("a=late,-@9", "null=keyless,-@14"));
  rig.advance_stream_time(20);
  EXPECT_THAT(rig.take(), ElementsAre("c=4,-@13", "c=5,-@15"));
}

TEST(JoinGrace, AnAdvanceWaitsForRowsThatAreInARepartition) {
  const TopologyFactory topology = topology_of([](StreamsBuilder& builder) {
    const auto rows =
        builder.stream<Text, Text>("rows").select_key(itself).to_table({.history = 99ms});
    builder.stream<Text, Text>("in").left_join(rows, pair_of, {.grace = 50ms}).to("out");
  });
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    LoneApplication cluster({topology, exactly_once(), {}, seed});
    cluster.produce({"rows", "x", "k", 1});
    cluster.produce({"in", "k", "v", 2});
    cluster.advance_stream_time(60);
    cluster.start(0);
    cluster.settle();
    EXPECT_THAT(table_in(cluster, "out"), ElementsAre(Pair("k", "v,k")));
  }
}

TEST(DerivedTables, CanHaveAStoreOfTheirOwn) {
  Rig rig([](StreamsBuilder& builder) {
    builder.table<Text, Text>("in")
        .filter_not([](const Text& row) { return row == "bad"; }, {.store = "good"})
        .map_values([](const Text& row) { return row + row; }, {.store = "doubled"})
        .to_stream()
        .to("out");
  });
  rig.send({{"in", "a", "x", 1}, {"in", "b", "y", 2}, {"in", "a", "bad", 3}});
  EXPECT_THAT(rig.take(), ElementsAre("a=xx@1", "b=yy@2", "a=null@3"));
  EXPECT_THAT(table_in(rig.cluster(), "app-good-changelog"), ElementsAre(Pair("b", "y")));
  EXPECT_THAT(table_in(rig.cluster(), "app-doubled-changelog"), ElementsAre(Pair("b", "yy")));
}

// The value "0" has no key to look up.
MaybeText reference_in(const Text& value) { return value == "0" ? MaybeText() : value; }

void global_joins(StreamsBuilder& builder) {
  const auto rows = builder.global_table<Text, Text>("rows", {}, {.store = "global"});
  const auto in = builder.stream<Text, Text>("in");
  in.join(rows, reference_in, pair_of).to("out");
  in.left_join(rows, reference_in, pair_of).to("left");
}

TEST(GlobalTables, AreJoinedByAnyKeyWithNoRepartition) {
  Rig rig(global_joins, {}, {{"rows", 3}, {"in", 2}});
  rig.send(
      {{"rows", "1", "one"}, {"rows", "2", "two"}, {"rows", "2", {}}, {"rows", {}, "keyless"}});
  rig.send({{"in", "a", "1", 1, 0},
            {"in", {}, "1", 2, 0},
            {"in", "c", "2", 3, 0},
            {"in", "d", "0", 4, 0}});
  EXPECT_THAT(rig.take(), ElementsAre("a=1,one@1", "null=1,one@2"));
  EXPECT_THAT(rig.take("left"), ElementsAre("a=1,one@1", "null=1,one@2", "c=2,-@3", "d=0,-@4"));
  rig.crash_and_restart();
  EXPECT_EQ(rig.dropped(), 2);
  EXPECT_THAT(rig.cluster().topology()().describe(),
              StartsWith("Topologies:\n"
                         "   Sub-topology: 0 for global store (will not generate tasks)\n"
                         "    Source: KSTREAM-SOURCE-0000000000 (topics: [rows])\n"
                         "      --> KTABLE-SOURCE-0000000001\n"
                         "    Processor: KTABLE-SOURCE-0000000001 (stores: [global])\n"
                         "      --> none\n"
                         "      <-- KSTREAM-SOURCE-0000000000\n"
                         "  Sub-topology: 1\n"));
}

TEST(GlobalTables, AreReadWholeBeforeAnyRecordAndOnlyOnceOnOneDisk) {
  int decoded = 0;
  const Serde<Text> counting([](const Text& row, Bytes& out) { out += row; },
                             [&](BytesView bytes) { return ++decoded, Text(bytes); });
  LoneApplication cluster({topology_of([&](StreamsBuilder& builder) {
    const auto rows = builder.global_table<Text, Text>("rows", {.value_serde = counting});
    builder.stream<Text, Text>("in").join(rows, itself, pair_of).to("out");
  })});
  for (int row = 0; row < 9000; ++row) cluster.produce({"rows", "k", std::to_string(row)});
  cluster.produce({"in", "a", "k"});
  cluster.start(0);
  cluster.settle();
  cluster.inject(0, {.kind = faults::Kind::crash});
  cluster.produce({"rows", "k", "new"});
  cluster.produce({"in", "b", "k"});
  decoded = 0;
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(table_in(cluster, "out"), ElementsAre(Pair("a", "k,8999"), Pair("b", "k,new")));
  // The new row, from its topic and from the store.
  EXPECT_EQ(decoded, 2);
}

Wiring foreign_key_join(bool left, const Materialized<Text, Text>& as = {}) {
  return [=](StreamsBuilder& builder) {
    const auto orders = builder.table<Text, Text>("in");
    const auto rows = builder.table<Text, Text>("rows");
    (left ? orders.left_join(rows, reference_in, pair_of, as)
          : orders.join(rows, reference_in, pair_of, as))
        .to_stream()
        .to("out");
  };
}

TEST(ForeignKeyJoins, FollowBothSides) {
  Rig rig(foreign_key_join(false));
  rig.send("rows", "1", "one", 5);
  for (const char* key : {"b", "a"}) rig.send("in", key, "1", 2);
  EXPECT_THAT(rig.take(), ElementsAre("b=1,one@5", "a=1,one@5"));
  rig.crash_and_restart();
  rig.send("rows", "1", "uno", 3);
  EXPECT_THAT(rig.take(), ElementsAre("a=1,uno@3", "b=1,uno@3"));
  rig.send("in", "a", "2", 6);
  rig.send("rows", "1", {}, 7);
  rig.send("rows", "2", "two", 8);
  rig.send("in", "a", "0", 9);
  EXPECT_THAT(rig.take(), ElementsAre("a=null@6", "b=null@7", "a=2,two@8", "a=null@9"));
}

TEST(ForeignKeyJoins, NameTheirTopicsAsKafkaStreamsDoes) {
  Rig rig(foreign_key_join(true, {.name = "j"}), {}, {{"in", 2}, {"rows", 5}});
  const auto partitions = [&](const char* topic) {
    return rig.cluster().brokers().topics.find(topic)->partitions.size();
  };
  EXPECT_EQ(partitions("app-j-subscription-registration-topic"), 5);
  EXPECT_EQ(partitions("app-j-subscription-store-changelog"), 5);
  EXPECT_EQ(partitions("app-j-subscription-response-topic"), 2);
}

// Whatever overtakes what, the result must end as the relational join of the two tables.
void expect_relational(bool left) {
  const auto check = [left](const topologies::Application& cluster, const RunInput&) {
    const std::map<Text, Text> rows = table_in(cluster, "rows");
    std::map<Text, Text> expected;
    for (const auto& [key, value] : table_in(cluster, "in")) {
      const bool matched = value != "0" && rows.contains(value);
      if (key != "null" && (matched || left))
        expected[key] = value + "," + (matched ? rows.at(value) : "-");
    }
    EXPECT_EQ(table_in(cluster, "out"), expected);
  };
  // Few keys, and rows that come and go, so that many updates meet in flight.
  const Inputs inputs = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in", "rows"})(random);
    for (InputRecord& record : records) {
      record.key = std::to_string(1 + random.below(2));
      record.value = random.one_in(3) ? MaybeText() : std::to_string(random.below(3));
    }
    return records;
  };
  EXPECT_EQ(
      first_failure({topology_of(foreign_key_join(left)), inputs, {}, {{"in", 2}}, check, 200}),
      "");
}

TEST(ForeignKeyJoins, AnInnerOneEndsAsTheRelationalJoinUnderFaults) { expect_relational(false); }
TEST(ForeignKeyJoins, ALeftOneEndsAsTheRelationalJoinUnderFaults) { expect_relational(true); }

TEST(ForeignKeyJoins, TakeALeftValueWhoseBytesChangeOnEachRoundTrip) {
  const Serde<Text> reversing([](const Text& value, Bytes& out) { out += value; },
                              [](BytesView bytes) { return Text(bytes.rbegin(), bytes.rend()); });
  for (const char* cache : {"0", "100000"}) {
    Rig rig(
        [&](StreamsBuilder& builder) {
          builder.table<Text, Text>("in", {.value_serde = reversing}, {.store = "left"})
              .join(
                  builder.table<Text, Text>("rows"), [](const Text&) { return "1"; },
                  [](const Text& key, const Text&, const Text& row) { return key + row; })
              .to_stream()
              .to("out");
        },
        {{"statestore.cache.max.bytes", cache}});
    rig.checks().waive_serde = {"left"};
    rig.send("rows", "1", "one");
    rig.send("in", "k", "ab");
    EXPECT_THAT(rig.take(), ElementsAre("k=kone@0"));
  }
}

TEST(TableJoins, ACacheChangesNeitherTheResultNorAGroupingOfIt) {
  const auto check = [](const topologies::Application& cluster, const RunInput&) {
    const std::map<Text, Text> rows = table_in(cluster, "rows");
    std::map<Text, Text> expected;
    for (const auto& [key, value] : table_in(cluster, "in")) {
      if (key != "null" && rows.contains(key)) expected[key] = value + "," + rows.at(key);
    }
    EXPECT_EQ(table_in(cluster, "out"), expected);
    const std::map<Text, Text> counts = table_in(cluster, "counts");
    EXPECT_EQ(counts.empty() ? 0 : default_serde<std::int64_t>().deserialize(counts.at("all")),
              std::ssize(expected));
  };
  for (const bool cached : {true, false}) {
    const Wiring build = [cached](StreamsBuilder& builder) {
      const auto joined = builder.table<Text, Text>("in", {}, {.cached = cached})
                              .join(builder.table<Text, Text>("rows"), pair_of);
      joined.to_stream().to("out");
      joined.group_by([](const Text& row) { return std::pair(Text("all"), row); })
          .count()
          .to_stream()
          .to("counts");
    };
    EXPECT_EQ(first_failure({topology_of(build),
                             nasty_records({"in", "rows"}),
                             {{"statestore.cache.max.bytes", "100000"}},
                             {},
                             check}),
              "");
  }
}

TEST(Tables, HoldUnderFaults) {
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"}) {
    for (const Wiring& build :
         {Wiring(patient_join), Wiring(global_joins), foreign_key_join(false, {"joined"})}) {
      EXPECT_EQ(first_failure({topology_of(build),
                               nasty_records({"in", "rows"}),
                               {{"processing.guarantee", guarantee}}}),
                "");
    }
  }
}

}  // namespace
}  // namespace weir
