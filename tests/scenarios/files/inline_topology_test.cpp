#include "inline/serdes.hpp"
#include "scenarios/files/support.hpp"
#include "topology/graph.hpp"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string source = R"({"op": "stream", "topic": "in"})";
const std::string windowed_count =
    R"(, {"op": "aggregate", "fn": "count", "window": {"type": "tumbling", "size": 10}},
         {"op": "to_stream"})";

TEST(InlineTopology, HasKafkaStreamsNames) {
  const format::Scenario scenario = parse(scenario_with_nodes(source + R"(,
      {"op": "flat_map_values", "values": {"words": "$value"}},
      {"op": "aggregate", "fn": "count", "by": "$value", "store": "counts"},
      {"op": "to_stream"},
      {"op": "to", "topic": "out"})"));

  EXPECT_EQ(scenario.only().topology().describe(), R"(Topologies:
   Sub-topology: 0
    Source: KSTREAM-SOURCE-0000000000 (topics: [in])
      --> KSTREAM-FLATMAPVALUES-0000000001
    Processor: KSTREAM-FLATMAPVALUES-0000000001 (stores: [])
      --> KSTREAM-KEY-SELECT-0000000002
      <-- KSTREAM-SOURCE-0000000000
    Processor: KSTREAM-KEY-SELECT-0000000002 (stores: [])
      --> counts-repartition-filter
      <-- KSTREAM-FLATMAPVALUES-0000000001
    Processor: counts-repartition-filter (stores: [])
      --> counts-repartition-sink
      <-- KSTREAM-KEY-SELECT-0000000002
    Sink: counts-repartition-sink (topic: counts-repartition)
      <-- counts-repartition-filter

  Sub-topology: 1
    Source: counts-repartition-source (topics: [counts-repartition])
      --> KSTREAM-AGGREGATE-0000000003
    Processor: KSTREAM-AGGREGATE-0000000003 (stores: [counts])
      --> KTABLE-TOSTREAM-0000000007
      <-- counts-repartition-source
    Processor: KTABLE-TOSTREAM-0000000007 (stores: [])
      --> KSTREAM-SINK-0000000008
      <-- KSTREAM-AGGREGATE-0000000003
    Sink: KSTREAM-SINK-0000000008 (topic: out)
      <-- KTABLE-TOSTREAM-0000000007

)");
}

TEST(InlineTopology, GivesANodeSeveralReaders) {
  const format::Scenario scenario = parse(scenario_with_nodes(source + R"(,
      {"id": "sums", "op": "aggregate", "fn": "sum", "window": {"type": "tumbling", "size": 5}},
      {"op": "filter", "where": true},
      {"op": "map_values", "value": 1},
      {"op": "suppress", "from": "sums", "until": "window_closes", "store": "held"})"));

  const std::string text = scenario.only().topology().describe();
  EXPECT_THAT(text, HasSubstr("(stores: [KSTREAM-AGGREGATE-STATE-STORE-0000000001])\n"
                              "      --> KTABLE-FILTER-0000000003, KTABLE-SUPPRESS-0000000005\n"));
  EXPECT_THAT(text, HasSubstr("KTABLE-MAPVALUES-0000000004 (stores: [])"));
  EXPECT_THAT(text, HasSubstr("KTABLE-SUPPRESS-0000000005 (stores: [held])"));
}

TEST(InlineTopology, StoresASourcesKeysAsTheyCameAndNewKeysAsStrings) {
  const format::Scenario scenario = parse(scenario_with_nodes(
      R"({"id": "s", "op": "stream", "topic": "in"}, {"op": "aggregate", "fn": "count"},
         {"op": "map", "from": "s", "key": "$value", "value": 1}, {"op": "filter", "where": true},
         {"op": "aggregate", "fn": "list"})",
      R"({"in": {"key": "int"}})"));

  const Topology topology = scenario.only().topology();
  std::vector<Encoding> encodings;
  for (const StoreSpec& store : graph_of(topology).stores) {
    encodings.push_back(store.key->format().encoding);
    encodings.push_back(store.value->format().encoding);
  }
  EXPECT_THAT(encodings,
              ElementsAre(Encoding::int32, Encoding::int64, Encoding::string, Encoding::json));
}

TEST(InlineTopology, KeepsUpToTwoWindowsInAKey) {
  const auto windows_after = [](const std::string& nodes) {
    const format::Scenario scenario =
        parse(scenario_with_nodes(source + nodes + R"(, {"op": "to", "topic": "out"})"));
    return scenario.topics.at("out").format.key.window_sizes.size();
  };
  const std::string twice = windowed_count + windowed_count;

  EXPECT_EQ(windows_after(twice), 2);
  EXPECT_EQ(windows_after(twice + R"(, {"op": "aggregate", "fn": "max"}, {"op": "to_stream"})"), 2);
  EXPECT_EQ(windows_after(twice + R"(, {"op": "select_key", "key": "$key"})" + windowed_count), 1);
  EXPECT_THAT(refusal_of([&] { windows_after(twice + windowed_count); }),
              HasSubstr("topology[5]: the key already has two windows"));
}

TEST(InlineTopology, WritesNewKeysInAnyEncodingThatCanHoldThem) {
  EXPECT_TRUE(inlined::new_key(nullptr).is_null());
  EXPECT_EQ(inlined::key_serde_for(Encoding::string).serialize(inlined::new_key("a")), "a");
  EXPECT_EQ(inlined::key_serde_for(Encoding::string).serialize(inlined::new_key({1, "a"})),
            R"([1,"a"])");
  EXPECT_EQ(inlined::key_serde_for(Encoding::int32).serialize(inlined::new_key(7)),
            hex("00000007"));
  EXPECT_THROW(inlined::key_serde_for(Encoding::int32).serialize(inlined::new_key("a")),
               SerdeError);
  EXPECT_EQ(inlined::value_serde_for(Encoding::string).serialize(7), "7");
}

}  // namespace
}  // namespace weir
