#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/rig.hpp"
#include "weir/json.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

struct Order {
  Text customer;
  int cents = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, customer, cents)

struct NoSerde {};

struct KeepsCount {
  int seen = 0;
  bool operator()(int /*value*/) { return ++seen > 1; }
};

// wrong_functions.py checks what the compiler says about those that are refused.
template <class F>
concept CanFilter = RecordPredicate<F, Text, int>;
template <class F>
concept CanMap = PairFunction<F, Text, int>;

static_assert(CanFilter<bool (*)(const Text&, int)> && CanFilter<bool (*)(int)>);
static_assert(!CanFilter<bool (*)(int, int)> && !CanFilter<void (*)(int)> &&
              !CanFilter<Text (*)(int)>);
static_assert(!CanFilter<KeepsCount>);
static_assert(CanMap<std::pair<int, int> (*)(int)> && !CanMap<int (*)(int)>);

// Runs with the cache off, and shows "out" as "key=value@time".
std::vector<Text> run(const Wiring& build, const std::vector<InputRecord>& inputs) {
  LoneApplication cluster(
      {.topology = topology_of(build), .config = {{"statestore.cache.max.bytes", "0"}}});
  cluster.start(0);
  for (const InputRecord& input : inputs) cluster.produce(input);
  cluster.settle();
  if (const Text error = error_of(cluster, 0); !error.empty()) return {error};
  std::vector<Text> shown;
  for (const Record& record : records_in(cluster, "out")) {
    shown.push_back(record.key.value_or("null") + "=" + record.value.value_or("null") + "@" +
                    std::to_string(record.timestamp));
  }
  return shown;
}

TEST(Dsl, StatelessVerbsRunDepthFirst) {
  const Wiring build = [](StreamsBuilder& builder) {
    const auto pieces = builder.stream<Text, Text>("in")
                            .filter([](const Text& key, const Text&) { return key != "skip"; })
                            .flat_map_values([](const Text& value) {
                              return std::vector<char>(value.begin(), value.end());
                            });
    pieces.map([](const Text& key, char piece) { return std::pair(Text(1, piece), key); })
        .to("out");
    pieces.map_values([](char piece) { return Text(2, piece); })
        .select_key([](const Text& key, const Text&) { return key + "!"; })
        .to("out");
  };
  EXPECT_THAT(run(build, {{"in", "k", "ab", 5}, {"in", "skip", "c", 6}}),
              ElementsAre("a=k@5", "k!=aa@5", "b=k@5", "k!=bb@5"));
}

TEST(Dsl, JsonTypesCrossARepartitionAndAStore) {
  const Wiring build = [](StreamsBuilder& builder) {
    builder.stream<Text, Order>("in")
        .group_by([](const Order& order) { return order.customer; })
        .reduce([](Order total, const Order& next) {
          total.cents += next.cents;
          return total;
        })
        .to_stream()
        .to("out");
  };
  EXPECT_THAT(run(build, {{"in", "1", R"({"customer": "ada", "cents": 5})", 9},
                          {"in", "2", R"({"customer": "ada", "cents": 7})", 4}}),
              ElementsAre(R"(ada={"cents":5,"customer":"ada"}@9)",
                          R"(ada={"cents":12,"customer":"ada"}@9)"));
  EXPECT_THAT(run(build, {{"in", "1", R"({"customer": 3})", 1}}),
              ElementsAre(AllOf(HasSubstr("offset 0 of topic 'in', partition 0"),
                                HasSubstr("value cannot be decoded"))));
}

TEST(Dsl, ANullAggregateDeletesItsRow) {
  const Wiring build = [](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .aggregate([] { return std::optional<Text>(">"); },
                   [](const Text&, const Text& value, const std::optional<Text>& so_far) {
                     return value == "reset" ? std::nullopt : std::optional(*so_far + value);
                   })
        .to_stream()
        .with_null_values()
        .map_values([](const std::optional<Text>& value) { return value.value_or("deleted"); })
        .to("out");
  };

  EXPECT_THAT(run(build, {{"in", "k", "reset", 1},
                          {"in", "k", "a", 2},
                          {"in", "k", "reset", 4},
                          {"in", "k", "b", 3}}),
              ElementsAre("k=deleted@1", "k=>a@2", "k=deleted@4", "k=>b@3"));
}

TEST(Dsl, NullsPassUntilAFunctionCannotHoldThem) {
  const Wiring by_value = [](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .map_values([](const Text& value) { return value; }, "copy")
        .to("out");
  };
  EXPECT_THAT(run(by_value, {{"in", std::nullopt, "", 1}, {"in", "", "v", 2}}),
              ElementsAre("null=@1", "=v@2"));
  EXPECT_THAT(run(by_value, {{"in", "k", std::nullopt, 1}}),
              ElementsAre(AllOf(HasSubstr("node 'copy'"), HasSubstr("value is null"),
                                HasSubstr("std::optional"))));
}

TEST(Dsl, ARecordTakesTheFirstBranchThatAcceptsIt) {
  const Wiring build = [](StreamsBuilder& builder) {
    const auto tagged = [](const char* tag) {
      return [tag](const Text& value) { return tag + value; };
    };
    const auto branches = builder.stream<Text, Text>("in")
                              .filter_not([](const Text& value) { return value.empty(); })
                              .split("by-");
    const auto shorts = branches.branch([](const Text& value) { return value.size() < 2; })
                            .map_values(tagged("short:"));
    const auto as = branches.branch([](const Text& value) { return value[0] == 'a'; }, "a")
                        .map_values(tagged("a:"));
    shorts.merge(as).merge(branches.default_branch().map_values(tagged("rest:"))).to("out");
  };
  EXPECT_THAT(
      run(build,
          {{"in", "k", "a", 1}, {"in", "k", "ab", 2}, {"in", "k", "", 3}, {"in", "k", "bb", 4}}),
      ElementsAre("k=short:a@1", "k=a:ab@2", "k=rest:bb@4"));
  EXPECT_THAT(topology_of(build)().describe(),
              AllOf(HasSubstr("Processor: by-1 "), HasSubstr("Processor: by-a "),
                    HasSubstr("Processor: by-0 ")));
  EXPECT_THAT(refusal([](StreamsBuilder& builder) {
                const auto branches = builder.stream<Text, Text>("in").split();
                branches.default_branch();
                branches.branch([](const Text&) { return true; });
              }),
              HasSubstr("after its default one"));
}

TEST(Dsl, FlatMapRekeysAndActionsSeeEachRecord) {
  std::vector<Text> seen;
  const Wiring build = [&](StreamsBuilder& builder) {
    const auto swapped =
        builder.stream<Text, Text>("in")
            .peek([&](const Text& key, const Text&) { seen.push_back("peek " + key); })
            .flat_map([](const Text& key, const Text& value) {
              return std::map<Text, Text>{{value, key}, {value + "2", key}};
            });
    swapped.for_each([&](const Text& key, const Text&) { seen.push_back("each " + key); });
    swapped.to_table().to_stream().to("out");
  };
  EXPECT_THAT(run(build, {{"in", "k", "v", 1}}), ElementsAre("v=k@1", "v2=k@1"));
  EXPECT_THAT(seen, ElementsAre("peek k", "each v", "each v2"));
  EXPECT_THAT(topology_of(build)().describe(),
              HasSubstr("(topic: KSTREAM-TOTABLE-0000000004-repartition)"));
}

TEST(Dsl, ATableGoesBeforeAStreamWithTheSameTimestamp) {
  const Wiring build = [](StreamsBuilder& builder) {
    const auto orders = builder.stream<Text, Text>("in");
    orders
        .left_join(builder.table<Text, Text>("names"),
                   [](const Text& order, const std::optional<Text>& name) {
                     return order + " of " + name.value_or("nobody");
                   })
        .to("out");
  };
  EXPECT_THAT(run(build, {{"in", "k", "tea", 1},
                          {"in", "k", "jam", 2},
                          {"in", "k", "egg", 3},
                          {"names", "k", "ada", 2},
                          {"names", "k", std::nullopt, 3}}),
              ElementsAre("k=tea of nobody@1", "k=jam of ada@2", "k=egg of nobody@3"));
}

TEST(Dsl, AnOuterJoinKeepsTheRowsOfBothTables) {
  const Wiring build = [](StreamsBuilder& builder) {
    using Side = std::optional<Text>;
    builder.table<Text, Text>("in")
        .outer_join(builder.table<Text, Text>("right"),
                    [](const Side& left, const Side& right) {
                      return left.value_or("-") + right.value_or("-");
                    })
        .to_stream()
        .to("out");
  };
  EXPECT_THAT(run(build, {{"in", "k", "L", 1},
                          {"right", "k", "R", 2},
                          {"in", "k", std::nullopt, 3},
                          {"right", "k", std::nullopt, 4}}),
              ElementsAre("k=L-@1", "k=LR@2", "k=-R@3", "k=null@4"));
}

TEST(Dsl, ARegroupedRowLeavesItsOldGroupFirst) {
  const Wiring build = [](StreamsBuilder& builder) {
    builder.table<Text, Order>("in")
        .group_by([](const Order& order) { return std::pair(order.customer, order.cents); })
        .reduce(std::plus<>(), std::minus<>())
        .map_values([](int cents) { return std::to_string(cents); })
        .to_stream()
        .to("out");
  };
  EXPECT_THAT(run(build, {{"in", "1", R"({"customer": "ada", "cents": 5})", 1},
                          {"in", "1", R"({"customer": "ada", "cents": 7})", 2},
                          {"in", "1", R"({"customer": "bob", "cents": 7})", 3}}),
              ElementsAre("ada=5@1", "ada=7@2", "ada=0@3", "bob=7@3"));
}

TEST(Dsl, ABufferOverItsByteBoundSendsItsOldestUpdateEarly) {
  // An entry is 28 bytes, its topic's name, its key and its value: 32 here.
  const auto bounded = [](const Suppressed& how) {
    return run(
        [how](StreamsBuilder& builder) {
          builder.table<Text, Text>("in").suppress(how).to_stream().to("out");
        },
        {{"in", "b", "1", 1}, {"in", "a", "2", 2}});
  };
  EXPECT_THAT(bounded(until_time_limit(1h).max_bytes(64)), IsEmpty());
  EXPECT_THAT(bounded(until_time_limit(1h).max_bytes(63)), ElementsAre("b=1@1"));
  EXPECT_THAT(bounded(until_time_limit(1h).max_bytes(63).shut_down_when_full()),
              ElementsAre(HasSubstr("2 records of 64 bytes")));
}

TEST(Dsl, JoinedTopicsMustHaveEqualPartitions) {
  const auto partitions_with = [](bool repartitioned) {
    const LoneApplication cluster(
        {.topology = topology_of([repartitioned](StreamsBuilder& builder) {
           const auto orders = builder.stream<Text, Text>("orders");
           (repartitioned ? orders.repartition({.name = "moved"}) : orders)
               .join(builder.table<Text, Text>("customers"), std::plus<>(), {.name = "enrich"});
         }),
         .partitions = {{"orders", 6}, {"customers", 4}}});
    return std::ranges::find(cluster.layout().topics(), "app-moved-repartition", &TopicLayout::name)
        ->partitions;
  };
  EXPECT_THAT(message_of<TopologyError>([&] { partitions_with(false); }),
              StartsWith("join 'enrich': topic 'orders' has 6 partitions but 'customers' has 4."));
  EXPECT_EQ(partitions_with(true), 4);
}

TEST(Dsl, AllWindowsOfAKeyGoToOnePartition) {
  LoneApplication cluster({.topology = final_counts, .partitions = {{"out", 3}}});
  cluster.start(0);
  for (Timestamp time = 0; time < 100; time += 10) cluster.produce({"in", "foobar", "v", time});
  cluster.settle();
  // Eight windows, and the marker of their transaction.
  EXPECT_EQ(cluster.brokers().topics.at({"out", (-790332482 & 0x7fffffff) % 3}).high_watermark(),
            9);
}

TEST(Dsl, DescribeHasKafkaStreamsNamesAndLayout) {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .group_by([](const Text& value) { return value; })
      .windowed_by(tumbling(1s))
      .count()
      .suppress(until_window_closes());
  EXPECT_EQ(builder.build().describe(), R"(Topologies:
   Sub-topology: 0
    Source: KSTREAM-SOURCE-0000000000 (topics: [in])
      --> KSTREAM-KEY-SELECT-0000000001
    Processor: KSTREAM-KEY-SELECT-0000000001 (stores: [])
      --> KSTREAM-FILTER-0000000005
      <-- KSTREAM-SOURCE-0000000000
    Processor: KSTREAM-FILTER-0000000005 (stores: [])
      --> KSTREAM-SINK-0000000004
      <-- KSTREAM-KEY-SELECT-0000000001
    Sink: KSTREAM-SINK-0000000004 (topic: KSTREAM-AGGREGATE-STATE-STORE-0000000002-repartition)
      <-- KSTREAM-FILTER-0000000005

  Sub-topology: 1
    Source: KSTREAM-SOURCE-0000000006 (topics: [KSTREAM-AGGREGATE-STATE-STORE-0000000002-repartition])
      --> KSTREAM-AGGREGATE-0000000003
    Processor: KSTREAM-AGGREGATE-0000000003 (stores: [KSTREAM-AGGREGATE-STATE-STORE-0000000002])
      --> KTABLE-SUPPRESS-0000000007
      <-- KSTREAM-SOURCE-0000000006
    Processor: KTABLE-SUPPRESS-0000000007 (stores: [KTABLE-SUPPRESS-STATE-STORE-0000000008])
      --> none
      <-- KSTREAM-AGGREGATE-0000000003

)");
}

TEST(Dsl, AggregationsOfANamedGroupingShareItsTopic) {
  StreamsBuilder builder;
  const auto grouped = builder.stream<Text, Text>("in").group_by(
      [](const Text& value) { return value; }, {.name = "words"});
  grouped.count("a");
  grouped.count("b");
  EXPECT_THAT(builder.build().describe(),
              AllOf(HasSubstr("(topic: words-repartition)"), HasSubstr("Sub-topology: 1"),
                    Not(HasSubstr("Sub-topology: 2"))));
}

TEST(Dsl, AMissingSerdeNamesItsType) {
  const auto opaque = [](const Text&) { return NoSerde(); };
  const auto in = [](StreamsBuilder& builder) { return builder.stream<Text, Text>("in"); };
  const auto rows = [](StreamsBuilder& builder) { return builder.table<Text, Text>("rows"); };
  const std::vector<Wiring> mistakes{
      [&](StreamsBuilder& b) { b.stream<NoSerde, Text>("in"); },
      [&](StreamsBuilder& b) {
        in(b).map_values(opaque).merge(in(b).map_values(opaque)).to("out");
      },
      [&](StreamsBuilder& b) { in(b).group_by(opaque).windowed_by(tumbling(Duration(5))).count(); },
      [&](StreamsBuilder& b) { rows(b).map_values(opaque, {.store = "s"}); },
      [&](StreamsBuilder& b) {
        rows(b).group_by([](const Text& v) { return std::pair(v, NoSerde()); });
      },
      [&](StreamsBuilder& b) {
        rows(b).join(
            b.table<Text, Text>("other").map_values(opaque), [](const Text& v) { return v; },
            [](const Text& v, const NoSerde&) { return v; });
      }};
  for (const Wiring& mistake : mistakes)
    EXPECT_THAT(refusal(mistake), HasSubstr("NoSerde has no default one"));
  EXPECT_THAT([] { Serde<NoSerde>().serialize({}); },
              ThrowsMessage<SerdeError>(HasSubstr("NoSerde> is empty")));
}

TEST(Dsl, MistakesAreRefusedWithTheirCause) {
  const auto in = [](StreamsBuilder& builder) { return builder.stream<Text, Text>("in"); };
  EXPECT_THAT(refusal([](auto&) {}), HasSubstr("empty"));
  EXPECT_THAT(refusal([&](auto& b) { in(b).to("no spaces"); }),
              HasSubstr("'no spaces' cannot name a topic"));
  EXPECT_THAT(refusal([&](StreamsBuilder& b) {
                in(b).map_values([](const Text&) { return NoSerde(); }).to("out");
              }),
              HasSubstr("topic 'out' needs a serde for its value"));
  EXPECT_THAT(refusal([&](StreamsBuilder& b) {
                in(b).group_by_key().count("s");
                in(b).group_by_key().count("s");
              }),
              HasSubstr("two stores are named 's'"));
  EXPECT_THAT(refusal([&](StreamsBuilder& b) {
                in(b);
                b.stream<Text, double>("in");
              }),
              HasSubstr("read twice, with different types"));
  EXPECT_THAT(refusal([&](StreamsBuilder& b) { in(b).to_table().suppress(until_window_closes()); }),
              HasSubstr("windowed_by"));
  EXPECT_THAT(refusal([](auto&) { hopping(1s, 2s); }), HasSubstr("advance"));
  EXPECT_THAT(refusal([](auto&) { hopping(200'001ms, 2ms); }), HasSubstr("limit of 100000"));
  EXPECT_THAT(refusal([](auto&) { tumbling(0ms); }), HasSubstr("at least 1 ms"));
  EXPECT_THAT(refusal([](auto&) { (void)tumbling(1s).grace(-1ms); }), HasSubstr("negative"));
  EXPECT_THAT(refusal([](auto&) { (void)tumbling(1s).retention(1s).grace(1ms); }),
              HasSubstr("still open"));
}

TEST(Dsl, MoreClocksThanACommitHoldsAreRefused) {
  const auto with_windows = [](int count) {
    return [count](StreamsBuilder& builder) {
      const auto in = builder.stream<Text, Text>("in");
      in.to("out");
      for (int i = 0; i < count; ++i) in.group_by_key().windowed_by(tumbling(1s)).count();
    };
  };
  EXPECT_THAT(run(with_windows(71), {{"in", "k", "v", 1}}), ElementsAre("k=v@1"));
  EXPECT_THAT(run(with_windows(72), {}),
              ElementsAre(HasSubstr("the metadata of an offset holds 144")));
}

}  // namespace
}  // namespace weir
