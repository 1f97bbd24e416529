#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "format/read.hpp"
#include "run/scenario_run.hpp"
#include "support/errors.hpp"
#include "support/lone_application.hpp"
#include "weir/serde.hpp"

namespace weir {
namespace {

using namespace testing;
using nlohmann::json;

std::vector<std::filesystem::path> corpus() {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator("scenarios/corpus"),
                                           {});
  EXPECT_THAT(files, Not(IsEmpty()));
  return files;
}

std::string verdict(const format::Scenario& scenario, const run::RunOptions& options = {}) {
  const std::optional<checkers::Failure> failure = run::run_scenario(scenario, options)->failure();
  return failure ? failure->property + ": " + failure->message : "held";
}

std::string verdict_of(const std::string& nodes, const std::string& steps) {
  return verdict(
      format::parse_scenario(R"({"format": 1, "topology": [{"op": "stream", "topic": "in"}, )" +
                                 nodes + R"(], "steps": [)" + steps + "]}",
                             "."));
}

constexpr const char* copy = R"({"op": "to", "topic": "out"})";
constexpr const char* one_record = R"({"produce": {"topic": "in", "key": "a", "value": 1}})";

// Makes an expectation untrue; false for any other step.
bool falsify(format::Action& action) {
  const auto other_than = [](const json& value) {
    return value.is_number() ? json(value.get<std::int64_t>() + 1) : json::array({value});
  };
  const auto changed = [&](const document::JsonPtr& list) {
    json records = *list;
    if (records.empty()) {
      records.push_back(json::object());
    } else {
      records.back()["value"] = other_than(records.back()["value"]);
    }
    return std::make_shared<const json>(std::move(records));
  };
  if (auto* records = std::get_if<step::ExpectRecords>(&action)) {
    records->records = changed(records->records);
  } else if (auto* store = std::get_if<step::ExpectStore>(&action)) {
    store->entries = changed(store->entries);
  } else if (auto* dropped = std::get_if<step::ExpectDropped>(&action)) {
    ++dropped->count;
  } else if (auto* stop = std::get_if<step::ExpectStop>(&action)) {
    stop->message += " and more";
  } else if (auto* table = std::get_if<step::ExpectTable>(&action)) {
    json rows = *table->table;
    rows.front() = other_than(rows.front());
    table->table = std::make_shared<const json>(std::move(rows));
  } else {
    return false;
  }
  return true;
}

TEST(Corpus, HoldsWhateverTheSeed) {
  for (const auto& file : corpus()) {
    format::Scenario scenario = format::read_scenario(file);
    for (scenario.seed = 0; scenario.seed < 30; ++scenario.seed) {
      ASSERT_EQ(verdict(scenario), "held") << file << ", seed " << scenario.seed;
    }
  }
}

TEST(Examples, ScenariosHoldWhateverTheSeed) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator("examples/scenarios")) {
    ++files;
    format::Scenario scenario = format::read_scenario(file);
    for (scenario.seed = 0; scenario.seed < 10; ++scenario.seed) {
      ASSERT_EQ(verdict(scenario), "held") << file << ", seed " << scenario.seed;
    }
  }
  EXPECT_GE(files, 6);
}

TEST(Corpus, EachExpectationCanFail) {
  for (const auto& file : corpus()) {
    const format::Scenario original = format::read_scenario(file);
    for (std::size_t index = 0; index < original.steps.size(); ++index) {
      format::Scenario scenario = original;
      if (!falsify(scenario.steps[index].action)) continue;
      EXPECT_THAT(verdict(scenario),
                  StartsWith("expectation: steps[" + std::to_string(index) + "]"))
          << file;
    }
  }
}

#ifdef WEIR_HAS_ROCKSDB
TEST(Corpus, HoldsOnRocksDb) {
  for (const auto& file : corpus()) {
    EXPECT_EQ(verdict(format::read_scenario(file), {.disks = disk::make_rocks_disk}), "held")
        << file;
  }
}
#endif

// The figures were worked out from the window rules; examples/flights/README.md has them.
TEST(Flights, GiveTheKnownFiguresWithAnyCacheAndThroughCrashes) {
  for (const char* cache : {"0", "1024", "10485760"}) {
    format::Scenario scenario = format::read_scenario("examples/flights/exactly-once.json");
    for (auto& [name, topic] : scenario.topics) topic.partitions = 1;
    scenario.only().instances = 1;
    scenario.only().config.set("statestore.cache.max.bytes", cache);
    const std::vector<InputRecord> flights =
        std::get<step::Produce>(scenario.steps.front().action).records;
    scenario.steps.clear();
    for (std::ptrdiff_t slice = 0; slice < 4; ++slice) {
      scenario.steps.push_back(
          {step::Fault{faults::Kind::crash, 0,
                       slice % 2 == 0 ? FaultPoint::before_commit : FaultPoint::after_commit,
                       slice < 2 ? DiskFate::kept : DiskFate::lost}});
      scenario.steps.push_back({step::Produce{
          {flights.begin() + (slice * 500), flights.begin() + ((slice + 1) * 500)}}});
      scenario.steps.push_back({step::Fault{faults::Kind::start, 0}});
    }

    const auto run = run::run_scenario(scenario);
    ASSERT_FALSE(run->failure()) << run->failure()->message;
    std::int64_t sum = 0;
    const std::vector<cluster::SeenRecord> results = run->visible("hourly-departures");
    for (const cluster::SeenRecord& result : results)
      sum += default_serde<std::int64_t>().deserialize(*result.record.value);
    EXPECT_EQ(results.size(), 685U) << cache;
    EXPECT_EQ(sum, 1968) << cache;
    EXPECT_EQ(run->applications()[0].journal().committed_drops(), 21) << cache;
  }
}

TEST(Replay, AFaultThatNeverFiresFails) {
  EXPECT_THAT(
      verdict_of(copy,
                 R"({"crash": {"instance": 0, "at": "before_commit"}}, {"advance": {"by": "2h"}})"),
      StartsWith("unfired_fault: steps[0]"));
  EXPECT_THAT(verdict_of(copy, std::string(one_record) +
                                   R"(, {"pause": {"instance": 0, "at": "during_restore"}},
                                                            {"resume": {"instance": 0}})"),
              StartsWith("unfired_fault: steps[1]"));
}

TEST(Replay, AStepThatMakesNoSenseIsTheScenariosError) {
  const auto refusal = [](const std::string& steps) {
    return testing_support::message_of<document::ScenarioError>([&] { verdict_of(copy, steps); });
  };
  EXPECT_EQ(refusal(R"({"start": {"instance": 0}})"),
            "steps[0]: instance 0 cannot start: it is running");
  EXPECT_EQ(refusal(R"({"resume": {"instance": 0}})"),
            "steps[0]: instance 0 cannot resume: it is running");
  EXPECT_EQ(refusal(R"({"crash": {"instance": 5}})"),
            "steps[0]: instance 5 cannot crash: it is not running");
  EXPECT_THAT(refusal(R"({"advance": {"by": 9223372036854775807}})"),
              HasSubstr("at most 36500 days"));
}

TEST(Replay, TheWallClockMovesOnlyWhenAskedOrToWaitSomethingOut) {
  const std::string record = std::string(one_record) + ",";
  EXPECT_EQ(
      verdict_of(
          copy,
          record + R"({"advance": {"by": 7}},)" + record + R"({"rebalance": {}},)" + record +
              R"({"crash": {"instance": 0}}, {"start": {"instance": 0}},)" + record +
              R"({"expect": {"topic": "out", "records": [{"ts": 0}, {"ts": 7}, {"ts": 7}, {"ts": 10007}]}})"),
      "held");
}

TEST(Replay, TheWallClockCanGoYearsAheadWhileInstancesRun) {
  const std::string record = std::string(one_record) + ",";
  EXPECT_EQ(
      verdict_of(
          copy,
          record +
              R"({"advance": {"by": "1000d"}}, {"crash": {"instance": 0}}, {"start": {"instance": 0}},)" +
              record +
              R"({"expect": {"topic": "out", "records": [{"ts": 0}, {"ts": 86400010000}]}})"),
      "held");
}

TEST(Replay, AnErrorInAFunctionBreaksLiveness) {
  EXPECT_THAT(
      verdict_of(R"({"op": "flat_map_values", "values": "$value"})", one_record),
      AllOf(StartsWith("liveness: instance 0 stopped"), HasSubstr("offset 0 of topic 'in'")));
}

TEST(Replay, ATopologyThatFeedsItselfBreaksLiveness) {
  EXPECT_THAT(
      verdict_of(R"({"op": "flat_map_values", "values": {"literal": [1, 2, 3, 4, 5, 6, 7, 8]}},
                            {"op": "to", "topic": "in"})",
                 one_record),
      HasSubstr("never comes to rest"));
}

}  // namespace
}  // namespace weir
