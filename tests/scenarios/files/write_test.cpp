#include "format/write.hpp"

#include "format/registry.hpp"
#include "scenarios/files/support.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

TEST(WriteScenario, GivesBackAFileThatUsesEveryField) {
  const std::string text = R"({
  "format": 1,
  "name": "every \"step\"",
  "comment": "and field",
  "topology": [
    {"id": "s", "op": "stream", "topic": "in"},
    {"op": "aggregate", "fn": "count", "store": "counts", "window": {"size": "1h", "type": "tumbling"}},
    {"op": "to_stream", "comment": "kept"},
    {"op": "to", "topic": "out"}
  ],
  "config": {"processing.guarantee": "exactly_once_v2"},
  "instances": 0,
  "require": ["exactly_once", "liveness"],
  "budgets": {"partition_lag": 5, "state": {"counts": {"entries": 1, "bytes": 2, "age": 3}}, "result_delay": 6, "effect_repeats": 0},
  "waive": {"key_ownership": ["counts"], "serde": ["counts", "out"]},
  "topics": {"in": {"partitions": 3, "key": "long", "producer": "librdkafka"}, "out": {"value": "int"}},
  "seed": 18446744073709551615,
  "steps": [
    {"produce": {"topic": "in", "key": 1, "value": {"a": [1, 2.5]}, "ts": 0}, "settle": false},
    {"produce": [
      {"topic": "in", "key": null, "value": null, "partition": 2},
      {"topic": "in", "key_base64": "AA==", "value_base64": "ew==", "headers": [["h", {"base64": "/w=="}]]}
    ]},
    {"produce": []},
    {"advance": {"by": 9223372036854775807}, "comment": "far"},
    {"advance_stream_time": {"to": 5}},
    {"crash": {"instance": 0}},
    {"crash": {"instance": 1, "at": "during_restore", "disk": "lost"}},
    {"pause": {"instance": 2, "at": "before_commit"}},
    {"resume": {"instance": 2}},
    {"stop": {"instance": 3}},
    {"start": {"instance": 4}},
    {"rebalance": {}},
    {"compact": {}},
    {"compact": {"instance": 1, "at": "during_restore"}},
    {"delete_expired": {}},
    {"stop": {"instance": 3, "at": "during_handover"}},
    {"disconnect": {"instance": 1, "at": "during_commit"}},
    {"reconnect": {"instance": 1}},
    {"expire_transaction": {"instance": 1}},
    {"throw": {"instance": 1, "after": 2}},
    {"fill_disk": {"instance": 1}},
    {"damage_disk": {"instance": 1}},
    {"hang": {"instance": 1, "for": 5}},
    {"fail_send": {"instance": 1, "error": "too_large"}},
    {"lose_commit": {"instance": 1, "applied": false, "for": 7}},
    {"outage": {"for": 8}},
    {"slow": {"topic": "in", "partition": 2, "for": 9}},
    {"slow_work": {"per_input": 50, "per_output": 5, "after": 2, "records": 9}},
    {"skew_clock": {"instance": 1, "by": -5}},
    {"fail_effect": {"name": "charge", "error": "timed_out"}},
    {"produce_aborted": {"topic": "in", "key": 1, "value": 1}},
    {"rewind": {}},
    {"rewind": {"topic": "in"}},
    {"run": {"events": 7}},
    {"expect": {"topic": "out", "records": []}},
    {"expect": {"topic": "out", "order": "per_key", "records": [
      {"key": "1", "window": [0, 3600000], "value": 1},
      {"value": null, "ts": 4, "partition": 0, "headers": []}
    ]}},
    {"expect": {"topic": "out", "table": {"a": 2}}},
    {"expect_store": {"store": "counts", "entries": [{"key": 1, "value": 1}]}},
    {"expect_dropped": {"count": 1}}
  ]
}
)";
  EXPECT_EQ(format::write_scenario(parse(text)), text);
}

TEST(WriteScenario, LeavesOutDefaultsButNamesTheGuarantee) {
  EXPECT_EQ(format::write_scenario(format::scenario_for(format::find_topology("word-count"))), R"({
  "format": 1,
  "topology": "word-count",
  "config": {"processing.guarantee": "exactly_once_v2"},
  "steps": []
}
)");
}

std::vector<InputRecord> written_and_read(format::Scenario scenario,
                                          const std::vector<InputRecord>& records) {
  scenario.steps = {{.action = step::Produce{records}}};
  return std::get<step::Produce>(parse(format::write_scenario(scenario)).steps.at(0).action)
      .records;
}

TEST(WriteScenario, KeepsAnyBytesInAnyEncoding) {
  std::vector<Bytes> samples = {"",
                                "null",
                                "1e2",
                                R"({"b":1,"a":2})",
                                R"({"base64":"AA=="})",
                                "\xef\xbb\xbf[]",
                                hex("7ff8000000000001"),
                                hex("8000000000000000"),
                                std::string(124, '[') + std::string(124, ']'),
                                std::string(100'000, '[') + std::string(100'000, ']')};
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    for (char& byte : samples.emplace_back(random.below(10), '\0')) {
      byte = static_cast<char>(random.next());
    }
  }
  std::vector<InputRecord> records;
  records.reserve(samples.size());
  for (const Bytes& bytes : samples) {
    records.push_back({.topic = "in", .key = bytes, .value = bytes, .headers = {{bytes, bytes}}});
  }

  for (const std::string encoding : {"string", "json", "int", "long", "double", "base64"}) {
    const std::string topics = R"({"in": {"key": ")" + encoding + R"("}})";
    const format::Scenario scenario =
        parse(scenario_with_nodes(R"({"op": "stream", "topic": "in"})", topics));
    EXPECT_TRUE(written_and_read(scenario, records) == records) << encoding;
  }
}

TEST(WriteScenario, RefusesARecordThatCouldNotBeReadBack) {
  const format::Scenario scenario = parse(scenario_with_step(""));
  EXPECT_EQ(refusal_of([&] { written_and_read(scenario, {{.topic = "in", .timestamp = -2}}); }),
            "a record of topic 'in' has the negative timestamp -2");
  const std::vector<InputRecord> untimed{{.topic = "in", .timestamp = -1}};
  EXPECT_TRUE(written_and_read(scenario, untimed) == untimed);
}

}  // namespace
}  // namespace weir
