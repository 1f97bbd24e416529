#include "search/explorer.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <set>

#include "format/read.hpp"
#include "format/registry.hpp"
#include "format/write.hpp"
#include "search/fault_schedule.hpp"
#include "search/search_report.hpp"
#include "shrink/reductions.hpp"
#include "support/lone_application.hpp"
#include "support/share.hpp"
#include "weir/streams.hpp"

namespace weir {
namespace {

using namespace testing;
using testing_support::share;

searching::Search search_of(const RegisteredTopology& registered, const char* guarantee,
                            std::int64_t runs) {
  searching::Search search{.base = format::scenario_for(registered),
                           .inputs = registered.inputs,
                           .effort = {.runs = runs}};
  search.base.only().config.set("processing.guarantee", guarantee);
  search.freedom = searching::full_freedom(search.base);
  return search;
}

std::string verdict(const searching::SearchResult& result) {
  if (!result.finding) return "held";
  return searching::failure_report(*result.finding) +
         format::write_scenario(result.finding->counterexample.scenario);
}

TEST(Explorer, TheExamplesHoldUnderEveryKindOfFault) {
  for (const RegisteredTopology& example : format::registered_topologies()) {
    for (const char* guarantee : {"exactly_once_v2", "at_least_once"}) {
      const searching::SearchResult result =
          searching::explore(search_of(example, guarantee, 200 / share));
      EXPECT_EQ(verdict(result), "held") << example.name;
      if (share > 1) continue;
      EXPECT_THAT(result.never_reached, IsEmpty()) << example.name;
    }
  }
}

std::string random_window(Random& random) {
  const std::int64_t size = random.between(1, 12);
  const std::string advance = std::to_string(random.between((size + 2) / 3, size));
  const std::vector<std::string> shapes = {R"("tumbling", "size": )",
                                           R"("hopping", "advance": )" + advance + R"(, "size": )",
                                           R"("sliding", "size": )", R"("session", "gap": )"};
  const std::string shape = random.pick(shapes);
  return R"({"type": )" + shape + std::to_string(size) + R"(, "grace": )" +
         std::to_string(random.between(0, 6)) + "}";
}

// A stream of random operators, aggregated up to three times; some nodes have a second reader.
std::string random_nodes(Random& random) {
  const std::vector<std::string> on_streams = {
      R"({"op": "filter", "where": {"ne": ["$value", 2]}})",
      R"({"op": "map_values", "value": {"mod": [{"add": ["$value", 1]}, 4]}})",
      R"({"op": "select_key", "key": {"mod": ["$value", 3]}})",
      R"({"op": "map", "key": "$value", "value": 1})",
      R"({"op": "flat_map_values", "values": {"literal": [1, null, 3]}})",
      R"({"op": "repartition"})"};
  const std::vector<std::string> functions = {"count", "sum", "min", "max", "last"};
  std::string nodes = R"({"op": "stream", "topic": "in"})";
  const auto add = [&](const std::string& node) { nodes += ", " + node; };
  for (std::size_t stage = 1 + random.below(3); stage > 0; --stage) {
    for (std::size_t count = random.below(3); count > 0; --count) add(random.pick(on_streams));
    const bool windowed = !random.one_in(3);
    std::string aggregate = R"({"op": "aggregate", "fn": ")" + random.pick(functions) + '"';
    // Inline nodes allow no third window on one key, so the last stage starts from the inner key.
    if (stage == 1 || random.one_in(3)) aggregate += R"(, "by": "$key")";
    if (windowed) {
      aggregate += R"(, "window": )" + random_window(random);
      if (random.one_in(3)) aggregate += R"(, "emit": "on_close")";
      if (random.one_in(3)) aggregate += R"(, "late_to": "late)" + std::to_string(stage) + '"';
    }
    add(aggregate + "}");
    if (random.one_in(3)) add(on_streams[random.below(2)]);
    if (windowed && !random.one_in(3)) add(R"({"op": "suppress", "until": "window_closes"})");
    add(R"({"op": "to_stream", "id": "s)" + std::to_string(stage) + R"("})");
    add(R"({"op": "to", "topic": "out)" + std::to_string(stage) + R"("})");
    add(R"({"op": "filter", "where": true, "from": "s)" + std::to_string(stage) + R"("})");
  }
  return nodes;
}

// Tables and streams of four topics, each made from any two before it. Some joins read both
// sides of one repartition.
std::string random_joins(Random& random) {
  std::string nodes =
      R"({"op": "stream", "topic": "in", "id": "s0"}, {"op": "table", "topic": "other", "id": "t0"},)"
      R"({"op": "table", "topic": "versions", "history": 9, "id": "v0"},)"
      R"({"op": "global_table", "topic": "global", "id": "g0"})";
  std::size_t streams = 1;
  std::size_t tables = 1;
  const auto any = [&](char kind) {
    const std::size_t count = kind == 's' ? streams : kind == 't' ? tables : 1;
    return '"' + (kind + std::to_string(random.below(count))) + '"';
  };
  struct Shape {
    // What it reads, what it names in "with", and what it gives.
    std::string_view kinds;
    std::string_view fields;
  };
  const std::vector<Shape> shapes = {
      {"s s", R"("op": "select_key", "key": {"mod": ["$value", 2]})"},
      {"sss", R"("op": "merge")"},
      {"sts", R"("op": "join")"},
      {"sts", R"("op": "join", "type": "left")"},
      {"sss", R"("op": "join", "window": {"before": 1, "after": 2})"},
      {"sss", R"("op": "join", "type": "left", "window": {"before": 1, "grace": 4})"},
      {"sss", R"("op": "join", "type": "outer", "window": {"before": 2, "after": 0, "grace": 1})"},
      {"svs", R"("op": "join", "type": "left", "grace": 4)"},
      {"sgs", R"("op": "join", "type": "left", "on": "$value")"},
      {"v t", R"("op": "map_values", "value": "$value", "store": "plain-STORE")"},
      {"t t", R"("op": "filter", "where": {"ne": ["$value", 1]}, "store": "kept-STORE")"},
      {"vtt", R"("op": "join", "type": "outer")"},
      {"tvt", R"("op": "join", "on": "$key")"},
      {"ttt", R"("op": "join", "type": "left", "on": {"concat": ["$key", "k"]})"},
      {"t s", R"("op": "to_stream")"},
      {"s t", R"("op": "to_table")"},
      {"s t", R"("op": "aggregate", "fn": "count")"},
      {"t t", R"("op": "aggregate", "fn": "count", "by": {"lt": ["$value", 2]})"},
      {"t t", R"("op": "filter", "where": {"ne": ["$value", 2]})"},
      {"t t", R"("op": "suppress", "until": "time_limit", "wait": 6, "max_records": 2)"},
      {"ttt", R"("op": "join")"},
      {"ttt", R"("op": "join", "type": "left")"},
      {"ttt", R"("op": "join", "type": "outer")"}};
  for (std::size_t count = 2 + random.below(5); count > 0; --count) {
    const Shape shape = random.pick(shapes);
    std::string fields(shape.fields);
    if (const std::size_t name = fields.find("STORE"); name != std::string::npos)
      fields.insert(name, std::to_string(count));
    nodes += ", {" + fields + R"(, "from": )" + any(shape.kinds[0]);
    if (shape.kinds[1] != ' ') nodes += R"(, "with": )" + any(shape.kinds[1]);
    const bool table = shape.kinds[2] == 't';
    nodes +=
        R"(, "id": ")" + (shape.kinds[2] + std::to_string(table ? tables++ : streams++)) + R"("})";
    if (table) nodes += R"(, {"op": "to_stream"})";
    nodes += R"(, {"op": "to", "topic": "out)" + std::to_string(count) + R"("})";
  }
  return nodes;
}

std::vector<InputRecord> nasty_records(Random& random) {
  std::vector<InputRecord> records(5 + random.below(30));
  Timestamp now = 0;
  for (InputRecord& record : records) {
    now += random.between(0, 4);
    record = {.topic = "in", .timestamp = std::max<Timestamp>(0, now - random.between(0, 12))};
    if (!random.one_in(10)) record.key = std::string(random.below(4), 'k');
    if (!random.one_in(10)) record.value = std::to_string(random.below(5));
    if (random.one_in(5)) record.headers = {{"h", record.value}};
  }
  return records;
}

std::vector<InputRecord> nasty_records_of_all_topics(Random& random) {
  std::vector<InputRecord> records = nasty_records(random);
  for (InputRecord& record : records) {
    if (random.one_in(2))
      record.topic = random.pick(std::array{"other", "other", "versions", "global"});
  }
  return records;
}

// WEIR_RANDOM_TOPOLOGIES asks for a longer search.
void expect_all_hold(std::string (*nodes)(Random&), std::vector<InputRecord> (*inputs)(Random&)) {
  const char* asked = std::getenv("WEIR_RANDOM_TOPOLOGIES");
  for (std::uint64_t seed = 0; seed < (asked == nullptr ? 30 : std::stoull(asked)); ++seed) {
    Random random(seed);
    searching::Search search{
        .base = format::parse_scenario(
            R"({"format": 1, "steps": [], "topology": [)" + nodes(random) + "]}", "."),
        .inputs = inputs,
        .freedom = {.config = true},
        .effort = {.runs = 8},
        .seed = seed};
    search.base.only().config.set("processing.guarantee",
                                  seed % 2 == 0 ? "exactly_once_v2" : "at_least_once");
    search.base.only().instances = static_cast<int>(random.between(1, 3));
    const auto partitions = static_cast<std::int32_t>(random.between(1, 3));
    for (auto& [name, topic] : search.base.topics) topic.partitions = partitions;
    ASSERT_EQ(verdict(searching::explore(search)), "held") << "seed " << seed;
  }
}

TEST(Explorer, RandomAggregationsHold) { expect_all_hold(random_nodes, nasty_records); }
TEST(Explorer, RandomJoinsHold) { expect_all_hold(random_joins, nasty_records_of_all_topics); }

TEST(Explorer, ASavedScheduleReplaysTurnForTurn) {
  const searching::Search search =
      search_of(format::find_topology("word-count"), "exactly_once_v2", 0);
  for (std::uint64_t seed = 0; seed < 200 / share; ++seed) {
    Random random(seed);
    process::TrialRun trial_run(searching::Variation(search.base, search.freedom).draw(random));
    const std::vector<InputRecord> records = search.inputs(random);
    searching::play_fault_schedule(trial_run, records, random);
    trial_run.finish();
    EXPECT_EQ(format::produced_records(trial_run.scenario()), records);
    const format::Scenario saved =
        format::parse_scenario(format::write_scenario(trial_run.scenario()), ".");
    const auto replayed = run::run_scenario(saved);
    EXPECT_FALSE(replayed->failure());
    EXPECT_EQ(replayed->world().trace_hash(), trial_run.run().world().trace_hash()) << seed;
  }
}

// 200 outputs of 2 s each outlast the 5 minutes of `max.poll.interval.ms`.
TEST(Explorer, SlowWorkThatKillsEveryInstanceEndsBeforeTheChecks) {
  std::string copies = "1";
  for (int count = 1; count < 200; ++count) copies += ", 1";
  format::Scenario scenario = format::parse_scenario(
      R"({"format": 1, "topology": [{"op": "stream", "topic": "in"},
            {"op": "flat_map_values", "values": {"literal": [)" +
          copies + R"(]}}, {"op": "to", "topic": "out"}],
          "config": {"processing.guarantee": "exactly_once_v2"},
          "steps": [{"slow_work": {"per_output": "2s"}},
                    {"produce": {"topic": "in", "key": "k", "value": 0}}]})",
      ".");
  for (const int instances : {1, 3}) {
    scenario.only().instances = instances;
    const auto trial_run = process::run_trial(scenario, {});
    EXPECT_FALSE(trial_run->failure());
    EXPECT_EQ(trial_run->applications()[0].committed({"in", 0}).offset, 1);
    const std::string saved = format::write_scenario(trial_run->scenario());
    EXPECT_THAT(saved, HasSubstr(R"({"slow_work": {}})"));
    EXPECT_EQ(run::run_scenario(format::parse_scenario(saved, "."))->world().trace_hash(),
              trial_run->run().world().trace_hash());
  }
}

TEST(Explorer, ADoubleCountShrinksToOneRecordAndOneCrash) {
  for (const char* name : {"word-count", "hourly-departures"}) {
    searching::Search search = search_of(format::find_topology(name), "at_least_once", 100);
    search.base.only().checks.require = {Property::exactly_once};
    for (search.seed = 0; search.seed < 8 / share; ++search.seed) {
      const searching::SearchResult result = searching::explore(search);
      ASSERT_TRUE(result.finding) << name << ", seed " << search.seed;
      const format::Scenario& small = result.finding->counterexample.scenario;
      EXPECT_THAT(small.steps, SizeIs(Le(3))) << verdict(result);
      EXPECT_THAT(format::produced_records(small), SizeIs(1)) << verdict(result);
      const format::Scenario saved = format::parse_scenario(format::write_scenario(small), ".");
      EXPECT_THAT(run::run_scenario(saved)->failure(),
                  Optional(testing::Field(&checkers::Failure::property, "exactly_once")));
    }
  }
}

// Numbers each record from a counter that no commit covers.
RegisteredTopology numbering_with(const std::function<std::shared_ptr<std::int64_t>()>& counter) {
  const auto topology = [counter] {
    StreamsBuilder builder;
    builder.stream<std::string, std::string>("in")
        .map_values([count = counter()](const std::string&) { return ++*count; })
        .to("out");
    return builder.build();
  };
  return {"numbering", "", topology,
          [](Random&) { return std::vector<InputRecord>(20, {"in", "k", "v", 1}); }};
}

TEST(Explorer, FindsStateThatAFunctionKeepsToItself) {
  const searching::SearchResult result = searching::explore(search_of(
      numbering_with([] { return std::make_shared<std::int64_t>(); }), "exactly_once_v2", 100));
  ASSERT_TRUE(result.finding);
  EXPECT_EQ(result.finding->counterexample.failure.property, "exactly_once");
  EXPECT_THAT(result.finding->counterexample.scenario.steps, SizeIs(Le(6)));
}

TEST(Explorer, AFunctionThatNeverReturnsStillLeavesAScenario) {
  const auto topology = [] {
    StreamsBuilder builder;
    builder.stream<std::string, std::string>("in").for_each(
        [](const std::string&, const std::string& value) {
          for (const volatile bool stuck = value == "endless"; stuck;) {
          }
        });
    return builder.build();
  };
  const auto inputs = [](Random&) {
    return std::vector<InputRecord>{{"in", "k", "v", 1}, {"in", "k", "endless", 1}};
  };
  searching::Search search = search_of({"stuck", "", topology, inputs}, "at_least_once", 1);
  search.settings.step_timeout = std::chrono::milliseconds(200);
  const searching::SearchResult result = searching::explore(search);
  ASSERT_TRUE(result.finding);
  EXPECT_EQ(result.finding->counterexample.failure.property, "hang");
  EXPECT_THAT(format::produced_records(result.finding->counterexample.scenario),
              ElementsAre(testing::Field(&InputRecord::value, "endless")));
}

TEST(Explorer, ALivelockShrinksToTheRecordThatGoesRound) {
  const auto topology = [] {
    StreamsBuilder builder;
    builder.stream<std::string, std::string>("in")
        .filter([](const std::string&, const std::string& value) { return value == "again"; })
        .to("in");
    return builder.build();
  };
  const auto inputs = [](Random&) {
    std::vector<InputRecord> records(20, {"in", "k", "once", 1});
    records[12].value = "again";
    return records;
  };
  const searching::SearchResult result =
      searching::explore(search_of({"cycle", "", topology, inputs}, "exactly_once_v2", 1));
  ASSERT_TRUE(result.finding);
  EXPECT_EQ(result.finding->counterexample.failure.kind, "livelock");
  EXPECT_THAT(format::produced_records(result.finding->counterexample.scenario),
              ElementsAre(testing::Field(&InputRecord::value, "again")));
}

TEST(Explorer, JoinedTopicsVaryTogetherAndKeepToAFixedRepartition) {
  const auto counts_with = [](const std::string& repartition) {
    const format::Scenario base = format::parse_scenario(
        R"({"format": 1, "steps": [], "topology": [
        {"op": "table", "topic": "rows", "id": "t"}, {"op": "stream", "topic": "in"},)" +
            repartition + R"({"op": "join", "with": "t"}, {"op": "to", "topic": "out"}]})",
        ".");
    const searching::Variation variation(base, searching::full_freedom(base));
    std::set<std::pair<int, int>> counts;
    Random random(0);
    for (int run = 0; run < 100; ++run) {
      const format::Scenario drawn = variation.draw(random);
      counts.emplace(drawn.topics.at("in").partitions, drawn.topics.at("rows").partitions);
    }
    return counts;
  };
  EXPECT_THAT(counts_with(""), ElementsAre(Pair(1, 1), Pair(2, 2), Pair(3, 3), Pair(4, 4)));
  EXPECT_THAT(counts_with(R"({"op": "repartition", "partitions": 7},)"), ElementsAre(Pair(7, 7)));
}

}  // namespace
}  // namespace weir
