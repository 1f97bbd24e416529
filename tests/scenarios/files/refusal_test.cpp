#include "scenarios/files/support.hpp"

namespace weir {
namespace {

struct Case {
  const char* text;
  const char* message;
};

void expect_refusals(const std::function<std::string(const std::string&)>& to_scenario,
                     std::initializer_list<Case> cases) {
  for (const Case& refused : cases) {
    EXPECT_THAT(refusal_of([&] { parse(to_scenario(refused.text)); }),
                testing::StartsWith(refused.message))
        << refused.text;
  }
}

// clang-format off
TEST(Refusal, OfTheDocument) {
  expect_refusals(std::identity(), {
    {"{\n  \"format\": 1,\n}", "3:1: invalid JSON: unexpected '}'"},
    {"{} x", "1:4: invalid JSON"},
    {"[1e999]", "1:6: [0]: a number is too large"},
    {"[]", "expected an object, but found []"},
    {"{}", "the required field 'format' is missing"},
    {R"({"format": 2, "novelty": 1})", "format: format 2 is newer than this Weir, which reads format 1"},
    {R"({"format": "1"})", R"(format: expected 1, but found "1")"},
    {R"({"format": 1, "steps": []})", "the required field 'topology' is missing"},
    {R"({"format": 1, "topology": 3})", "topology: expected a registered name or a list of nodes"},
    {R"({"format": 1, "topology": "wordcount"})", "topology: no topology is registered as 'wordcount'. Did you mean 'word-count'?"},
    {R"({"format": 1, "topology": "word-count"})", "the required field 'steps' is missing"},
  });
}

TEST(Refusal, OfATopLevelField) {
  expect_refusals(counting_scenario, {
    {R"("step": [])", "step: unknown field 'step'. Did you mean 'steps'?"},
    {R"("steps": {})", "steps: expected a list, but found {}"},
    {R"("require": ["bounded_state"])", "require: bounded_state needs a budget"},
    {R"("budgets": {"state": {"count": {"entries": 1}}})", "budgets: a budget for state names 'count', but the topology has no such store. Did you mean 'counts'?"},
    {R"("waive": {"grace": []})", "waive.grace: unknown field"},
    {R"("name": 1)", "name: expected a string, but found 1"},
    {R"("instances": 65)", "instances: expected a whole number from 0 to 64, but found 65"},
    {R"("seed": -1)", "seed: expected a whole number that is not negative"},
    {R"("require": ["exactly_one"])", "require[0]: unknown property 'exactly_one'. Did you mean 'exactly_once'?"},
    {R"("config": {"comit.interval.ms": 1})", "config.comit.interval.ms: unknown config key 'comit.interval.ms'. Did you mean 'commit.interval.ms'?"},
    {R"("config": {"commit.interval.ms": []})", "config.commit.interval.ms: expected a string, a number, true or false"},
    {R"("steps": [], "config": {"processing.guarantee": "exactly_once_v2", "commit.interval.ms": 9000, "transaction.timeout.ms": 5000})", "config: transaction.timeout.ms (5000) must be above"},
    {R"("topics": {"inn": {}})", "topics.inn: the topology has no input or output topic 'inn'. Did you mean 'in'?"},
    {R"("topics": {"in": {"partitions": 0}})", "topics.in.partitions: expected a whole number from 1 to 1024"},
    {R"("topics": {"in": {"key": "lng"}})", "topics.in.key: unknown encoding 'lng'. Did you mean 'long'?"},
  });
}

TEST(Refusal, OfAStep) {
  expect_refusals(scenario_with_step, {
    {R"({"prodce": {}})", "steps[0].prodce: unknown field 'prodce'. Did you mean 'produce'?"},
    {R"({"outage": {"for": "2d"}})", "steps[0].outage.for: a fault can last at most a day"},
    {R"({"compact": {"instance": 1}})", "steps[0].compact.instance: this hits the brokers"},
    {R"({"fill_disk": {"instance": 0, "at": "now"}})", "steps[0].fill_disk.at: unknown field"},
    {R"({"fail_send": {"instance": 0, "error": "timeout"}})", "steps[0].fail_send.error: unknown error 'timeout'. Did you mean 'timed_out'?"},
    {R"({"settle": false})", "steps[0]: a step needs a verb"},
    {R"({"compact": {}, "rebalance": {}})", "steps[0]: a step has one verb, but this has both 'rebalance' and 'compact'"},
    {R"({"compact": {}}, {"run": {"events": 1, "events": 2}})", "steps[1].run.events: duplicate field"},
    {R"({"compact": {"now": 1}})", "steps[0].compact.now: unknown field 'now'"},
    {R"({"compact": {}, "settle": 0})", "steps[0].settle: expected true or false"},
    {R"({"advance": {"by": -1}})", "steps[0].advance.by: times and durations cannot be negative"},
    {R"({"advance": {"by": 9223372036854775808}})", "steps[0].advance.by: expected a whole number of milliseconds"},
    {R"({"advance": {"by": "1w"}})", R"(steps[0].advance.by: "1w" is not a duration)"},
    {R"({"start": {}})", "steps[0].start: the required field 'instance' is missing"},
    {R"({"start": {"instance": 64}})", "steps[0].start.instance: expected a whole number from 0 to 63"},
    {R"({"crash": {"instance": 0, "at": "before"}})", "steps[0].crash.at: unknown fault point 'before'. Did you mean 'before_commit'?"},
    {R"({"produce": 1})", "steps[0].produce: expected a record or a list of records"},
    {R"({"produce": {"key": "a"}})", "steps[0].produce: the required field 'topic' is missing"},
    {R"({"produce": {"topic": "out"}})", "steps[0].produce.topic: the topology does not read topic 'out'"},
    {R"({"produce": [{"topic": "in", "ts": 1.5}]})", "steps[0].produce[0].ts: expected a whole number of milliseconds"},
    {R"({"produce": {"topic": "in", "key": 1}})", "steps[0].produce.key: 1 does not fit the encoding 'string'"},
    {R"({"produce": {"topic": "in", "partition": 1}})", "steps[0].produce.partition: partition 1 is out of range"},
    {R"({"produce": {"topic": "in", "key": "a", "window": [0, 1]}})", "steps[0].produce.window: these keys are not windowed"},
    {R"({"produce": {"topic": "in", "headers": [["a"]]}})", "steps[0].produce.headers[0]: expected [name, value]"},
    {R"({"produce": {"topic": "in", "key": "a", "key_base64": ""}})", "steps[0].produce.key_base64: this is the whole key"},
    {R"({"expect": {"topic": "outt", "records": []}})", "steps[0].expect.topic: the topology has no input or output topic 'outt'. Did you mean 'out'?"},
    {R"({"expect": {"topic": "out"}})", "steps[0].expect: give either 'records' or 'table'"},
    {R"({"expect": {"topic": "out", "table": {}, "order": "any"}})", "steps[0].expect.order: a table has no order"},
    {R"({"expect": {"topic": "out", "records": [{"vale": 1}]}})", "steps[0].expect.records[0].vale: unknown field 'vale'. Did you mean 'value'?"},
    {R"({"expect": {"topic": "out", "records": [{"topic": "in"}]}})", "steps[0].expect.records[0].topic: this step is about topic 'out'"},
    {R"({"expect": {"topic": "out", "records": [{"window": [0]}]}})", "steps[0].expect.records[0].window: expected [start, end]"},
    {R"({"expect_store": {"store": "count", "entries": []}})", "steps[0].expect_store.store: the topology has no store 'count'. Did you mean 'counts'?"},
    {R"({"expect_store": {"store": "counts", "entries": [{"value": "1"}]}})", R"(steps[0].expect_store.entries[0].value: "1" does not fit the encoding 'long')"},
  });
}

TEST(Refusal, OfANode) {
  const auto after_a_source = [](const std::string& nodes) {
    return scenario_with_nodes(R"({"id": "source", "op": "stream", "topic": "in"}, )" + nodes);
  };
  expect_refusals(after_a_source, {
    {R"({"op": "filtre"})", "topology[1].op: unknown op 'filtre'. Did you mean 'filter'?"},
    {R"({"opp": "filter"})", "topology[1].opp: unknown field 'opp'. Did you mean 'op'?"},
    {R"({"op": "join", "with": "source"})", "topology[1]: 'with' must name a table"},
    {R"({"op": "filter", "were": true})", "topology[1].were: unknown field 'were'. Did you mean 'where'?"},
    {R"({"op": "filter", "where": {"eq": [1]}})", "topology[1].where.eq: expected a list of 2 operands"},
    {R"({"op": "filter", "where": {"not": {"eqq": [1, 1]}}})", "topology[1].where.not: unknown operator 'eqq'. Did you mean 'eq'?"},
    {R"({"op": "filter", "where": {"not": 1, "x": 1}})", "topology[1].where.not: an operator must be the only field"},
    {R"({"op": "filter", "where": "$valeu"})", "topology[1].where: unknown reference '$valeu'. Did you mean '$value'?"},
    {R"({"op": "filter", "where": "$value/a~"})", "topology[1].where: in a JSON pointer"},
    {R"({"op": "to", "topic": "a b"})", R"(topology[1].topic: "a b" is not a legal name)"},
    {R"({"op": "to", "topic": "out", "from": "sorce"})", "topology[1].from: no earlier node has the id 'sorce'. Did you mean 'source'?"},
    {R"({"op": "to", "topic": "out", "id": "source"})", "topology[1].id: topology[0] already has the id 'source'"},
    {R"({"op": "to", "topic": "a"}, {"op": "to", "topic": "b"})", "topology[2]: it reads topology[1], but a 'to' passes nothing on"},
    {R"({"op": "stream", "topic": "b", "from": "source"})", "topology[1].from: a source reads a topic"},
    {R"({"op": "to_stream"})", "topology[1]: this op reads a table"},
    {R"({"op": "aggregate", "fn": "count"}, {"op": "to", "topic": "out"})", "topology[2]: this op reads a stream"},
    {R"({"op": "aggregate", "fn": "count"}, {"op": "aggregate", "fn": "max", "by": 1})", "topology[2]: aggregating a table takes 'by', no window, and one of"},
    {R"({"op": "aggregate", "fn": "count"}, {"op": "suppress", "until": "window_closes"})", "topology[2]: 'window_closes' needs an aggregate with a window"},
    {R"({"op": "aggregate", "fn": "count", "emit": "on_close"})", "topology[1].emit: only a window can close"},
    {R"({"op": "aggregate", "fn": "sum", "window": {"type": "session", "size": 1}})", "topology[1].window.size: unknown field 'size'"},
    {R"({"op": "aggregate", "fn": "sum", "window": {"size": 1}})", "topology[1].window: the required field 'type' is missing"},
    {R"({"op": "aggregate", "fn": "sum", "window": {"type": "tumbling", "size": 0}})", "topology[1].window: a window's size must be at least 1 ms"},
    {R"({"op": "suppress", "until": "window_closes", "when_full": "emit_early"})", "topology[1].when_full: a final result cannot be sent early"},
    {R"({"op": "merge", "with": "sorce"})", "topology[1].with: no earlier node has the id 'sorce'"},
    {R"({"op": "global_table", "topic": "g"}, {"op": "to_stream"})", "topology[2]: a global table can only be what a stream is joined 'with'"},
    {R"({"op": "global_table", "topic": "in"})", "topology[1]: topic 'in' is read by another source too"},
    {R"({"op": "filter", "where": true, "store": "s"})", "topology[1]: on a stream this op has no store"},
    {R"({"op": "aggregate", "fn": "count", "late_to": "late"})", "topology[1].late_to: a record can be late only for a window"},
    {R"({"op": "aggregate", "fn": "count", "window": "same"})", "topology[1]: this op reads a table"},
    {R"({"op": "aggregate", "fn": "count", "window": "sane"})", R"(topology[1].window: expected an object or "same")"},
    {R"({"op": "aggregate", "fn": "count", "window": "same", "late_to": "late"})", "topology[1].late_to: late records are diverted at the aggregate before"},
    {R"({"op": "to_table"}, {"op": "aggregate", "fn": "count", "window": "same"})", "topology[2]: the window 'same' needs an aggregate with a window"},
    {R"({"op": "aggregate", "fn": "count", "window": {"type": "session", "gap": 1}}, {"op": "aggregate", "fn": "max", "window": "same"})", "topology[2]: group_by_window 'KTABLE-SELECT-0000000003' follows session windows"},
    {R"({"op": "join", "with": "source", "on": 1})", "topology[1]: 'on' is for a join with a global table, or of two tables"},
    {R"({"op": "join", "with": "source", "grace": 1})", "topology[1]: 'grace' is for a stream's join with a table"},
    {R"({"op": "to_table", "id": "t"}, {"op": "join", "with": "t", "on": 1, "type": "outer"})", "topology[2]: a foreign-key join cannot be outer"},
    {R"({"op": "to_table", "id": "t"}, {"op": "join", "from": "source", "with": "t", "grace": 1})", "topology[2]: join 'KSTREAM-JOIN-0000000003' has a grace period of 1 ms"},
  });
  expect_refusals([](const std::string& nodes) { return scenario_with_nodes(nodes); }, {
    {"", "topology: an inline topology has from 1 to 256 nodes, not 0"},
    {R"({"op": "to", "topic": "out"})", "topology[0]: the first node must be a source"},
  });
}
// clang-format on

TEST(Refusal, OfNestingThatCouldOverflowTheStack) {
  const std::string deep = std::string(1'000'000, '[') + std::string(1'000'000, ']');
  EXPECT_EQ(
      refusal_of([&] { parse(scenario_with_step(R"({"produce": {"value": )" + deep + "}}")); }),
      "steps[0].produce.value: nested deeper than the limit of 128 levels");
}

TEST(Refusal, OfTextAfterAZeroByte) {
  EXPECT_THAT(refusal_of([] { parse(scenario_with_step("") + '\0' + "more"); }),
              testing::HasSubstr("a zero byte"));
}

}  // namespace
}  // namespace weir
