#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

void copy(StreamsBuilder& builder, const Consumed<Text, Text>& with) {
  builder.stream<Text, Text>({"a", "b"}, with).to("out");
}

Timestamp number_in(const Text& value) { return std::stoll(value); }

TEST(Sources, SeveralTopicsAreReadInOrderOfTime) {
  Rig rig([](StreamsBuilder& builder) { copy(builder, {}); });
  rig.cluster().stop(0);
  rig.send({{"a", "k", "a1", 1}, {"a", "k", "a4", 4}, {"b", "k", "b2", 2}, {"b", "k", "b3", 3}});
  rig.cluster().start(0);
  rig.cluster().settle();
  EXPECT_THAT(rig.take(), ElementsAre("k=a1@1", "k=b2@2", "k=b3@3", "k=a4@4"));
}

TEST(Sources, SeveralTopicsAreDescribedAsOneSource) {
  EXPECT_EQ(topology_of([](StreamsBuilder& builder) { copy(builder, {}); })().describe(),
            "Topologies:\n"
            "   Sub-topology: 0\n"
            "    Source: KSTREAM-SOURCE-0000000000 (topics: [a, b])\n"
            "      --> KSTREAM-SINK-0000000001\n"
            "    Sink: KSTREAM-SINK-0000000001 (topic: out)\n"
            "      <-- KSTREAM-SOURCE-0000000000\n\n");
}

TEST(Sources, ATopicHasOneWayOfBeingRead) {
  const auto beside = [](const Wiring& first) {
    return refusal([&](StreamsBuilder& builder) {
      first(builder);
      builder.stream<Text, Text>("a");
    });
  };
  EXPECT_THAT(beside([](StreamsBuilder& b) { copy(b, {}); }), HasSubstr("'a' is read by another"));
  EXPECT_THAT(beside([](StreamsBuilder& b) { b.global_table<Text, Text>("a"); }),
              HasSubstr("'a' is read by another"));
  EXPECT_THAT(
      beside([](StreamsBuilder& b) { b.stream<Text, Text>("a", {.timestamp = number_in}); }),
      HasSubstr("read twice, with a timestamp extractor"));
  EXPECT_THAT(refusal([](StreamsBuilder& b) { b.stream<Text, Text>({"a", "a"}); }),
              HasSubstr("names topic 'a' twice"));
  EXPECT_THAT(refusal([](StreamsBuilder& b) { b.stream<Text, Text>(std::vector<Text>()); }),
              HasSubstr("needs a topic"));
}

TEST(Extractors, DecideWhichRecordIsNextAndDropNegativeTimes) {
  Rig rig([](StreamsBuilder& builder) { copy(builder, {.timestamp = number_in}); });
  rig.cluster().stop(0);
  rig.send({{"a", "k", "30", 1}, {"b", "k", "20", 2}, {"b", "k", "-1", 3}, {"b", "k", {}, 40}});
  rig.cluster().start(0);
  rig.cluster().settle();
  EXPECT_THAT(rig.take(), ElementsAre("k=20@20", "k=30@30", "k=null@40"));
  EXPECT_EQ(rig.dropped(), 1);
}

TEST(Extractors, GetThePartitionsTimeAlsoAfterACrash) {
  Rig rig([](StreamsBuilder& builder) {
    copy(builder, {.timestamp = [](const StreamRecord<Text, Text>& record, Timestamp so_far) {
           return record.timestamp < 0 ? so_far : record.timestamp;
         }});
  });
  rig.send("a", "k", "first", -1);
  rig.send("a", "k", "second", 7);
  rig.send("b", "k", "other", 9);
  rig.crash_and_restart();
  rig.send("a", "k", "third", -1);
  EXPECT_THAT(rig.take(), ElementsAre("k=second@7", "k=other@9", "k=third@7"));
}

TEST(Extractors, CanGoByAHeader) {
  Rig rig([](StreamsBuilder& builder) {
    copy(builder, {.timestamp = [](const StreamRecord<Text, Text>& record) {
           return number_in(record.headers.front().value.value_or("0"));
         }});
  });
  rig.send({{"a", "k", "v", 1, {}, {{"at", "42"}}}});
  EXPECT_THAT(rig.take(), ElementsAre("k=v@42"));
}

TEST(Extractors, HoldUnderFaults) {
  const Wiring build = [](StreamsBuilder& builder) {
    const auto time = [](const StreamRecord<MaybeText, Text>& record, Timestamp so_far) {
      return so_far + number_in(record.value) - 1;
    };
    builder.stream<MaybeText, Text>({"a", "b"}, {.timestamp = time})
        .group_by_key()
        .windowed_by(tumbling(5ms))
        .count("counts")
        .suppress(until_window_closes())
        .to_stream()
        .to("out");
  };
  EXPECT_EQ(first_failure({.topology = topology_of(build),
                           .inputs = nasty_records({"a", "b"}),
                           // So one task has only "a", and a key can be in two.
                           .partitions = {{"b", 2}},
                           .checks = {.waive_key_ownership = {"counts"}}}),
            "");
}

std::vector<std::int32_t> partitions_with_records(Rig& rig, const Text& topic) {
  std::vector<std::int32_t> found;
  for (const broker::Partition& log : rig.cluster().brokers().topics.find(topic)->partitions) {
    for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
      if (log.at(offset).committed()) found.push_back(log.name().partition);
    }
  }
  return found;
}

TEST(Partitioners, ChooseOnePartitionSeveralOrNone) {
  const auto digits = [](const Text&, const Text& value, std::int32_t) {
    std::vector<std::int32_t> chosen;
    for (const char digit : value) chosen.push_back(digit - '0');
    return chosen;
  };
  Rig rig(
      [&](StreamsBuilder& builder) {
        const auto in = builder.stream<Text, Text>("in");
        in.to("out", {.partitioner = digits});
        in.repartition({.partitions = 5,
                        .name = "last",
                        .partitioner = [](const Text&, std::int32_t count) { return count - 1; }});
      },
      {}, {{"out", 4}});
  rig.send({{"in", "k", "3", 1}, {"in", "k", "200", 2}, {"in", "k", "", 3}});
  EXPECT_THAT(partitions_with_records(rig, "out"), ElementsAre(0, 2, 3));
  EXPECT_THAT(partitions_with_records(rig, "app-last-repartition"), ElementsAre(4, 4, 4));
  EXPECT_EQ(rig.dropped(), 1);
  rig.send("in", "k", "4");
  EXPECT_THAT(rig.error(), HasSubstr("chose partition 4, but topic 'out' has 0 to 3"));
}

TEST(Sinks, ChooseATopicForEachRecord) {
  const auto by_header = [](const StreamRecord<Text, Text>& record) {
    return record.headers.empty() ? record.value : record.headers.front().name;
  };
  Rig rig([&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").to({"odd", "even"}, by_header, {.name = "route"});
  });
  rig.send({{"in", "a", "odd", 1}, {"in", "b", "odd", 2, {}, {{"even", ""}}}});
  EXPECT_THAT(rig.take("odd"), ElementsAre("a=odd@1"));
  EXPECT_THAT(rig.take("even"), ElementsAre("b=odd@2"));
  EXPECT_THAT(rig.cluster().topology()().describe(),
              AllOf(HasSubstr("Sink: route (topics: ["), Not(HasSubstr("route.0"))));
  rig.send("in", "c", "prime");
  EXPECT_THAT(rig.error(),
              HasSubstr("'prime' was chosen, but the sink's topics are 'odd', 'even'"));
}

void enrich(StreamsBuilder& builder) {
  builder.stream<Text, Text>("in")
      .left_join(builder.table<Text, Text>("rows"),
                 [](const Text& value, const MaybeText& row) { return value + row.value_or("?"); })
      .to("out");
}

TEST(MaxTaskIdle, WaitsForAnEmptyInputToCatchUp) {
  Rig rig(enrich, {{"max.task.idle.ms", "1000"}});
  rig.send("in", "k", "v", 5);
  rig.wait(999ms);
  EXPECT_THAT(rig.take(), IsEmpty());
  EXPECT_EQ(rig.violation(), "");
  rig.send({{"rows", "k", "1", 4}, {"rows", "k", "2", 6}});
  EXPECT_THAT(rig.take(), ElementsAre("k=v1@5"));
}

TEST(MaxTaskIdle, AnInputThatStaysEmptyCostsOneWait) {
  Rig rig(enrich, {{"max.task.idle.ms", "1000"}});
  rig.send("in", "k", "a", 5);
  rig.wait(1000ms);
  EXPECT_THAT(rig.take(), ElementsAre("k=a?@5"));
  rig.send("in", "k", "b", 6);
  EXPECT_THAT(rig.take(), ElementsAre("k=b?@6"));
}

// How many of 40 seeds join a record with an older row that is in the log already.
int joins_found(const char* max_idle) {
  int found = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    LoneApplication cluster({topology_of(enrich), {{"max.task.idle.ms", max_idle}}, {}, seed});
    for (Timestamp time = 0; time < 20; ++time) cluster.produce({"rows", "other", "x", time});
    cluster.produce({"rows", "k", "1", 20});
    cluster.produce({"in", "k", "v", 21});
    cluster.start(0);
    cluster.settle();
    found += table_in(cluster, "out").at("k") == "v1" ? 1 : 0;
  }
  return found;
}

TEST(MaxTaskIdle, OnlyMinusOneLetsAStreamOvertakeRowsThatAreOnTheirWay) {
  EXPECT_EQ(joins_found("0"), 40);
  EXPECT_THAT(joins_found("-1"), AllOf(Gt(0), Lt(40)));
}

TEST(MaxTaskIdle, HoldsUnderFaults) {
  for (const char* max_idle : {"-1", "700", "9223372036854775807"}) {
    EXPECT_EQ(
        first_failure(
            {topology_of(enrich), nasty_records({"in", "rows"}), {{"max.task.idle.ms", max_idle}}}),
        "")
        << max_idle;
  }
}

}  // namespace
}  // namespace weir
