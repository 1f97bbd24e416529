#include <algorithm>
#include <set>

#include "format/registry.hpp"
#include "scenarios/files/support.hpp"
#include "weir/streams.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;

const Registration windowed_input({.name = "windowed-input", .topology = [] {
                                     StreamsBuilder builder;
                                     builder.stream<Windowed<std::string>, double>(
                                         "in", {.key_serde = windowed_serde(
                                                    default_serde<std::string>(), 10ms)});
                                     return builder.build();
                                   }});

TEST(Registry, IsSortedByName) {
  std::vector<std::string> names;
  for (const RegisteredTopology& entry : format::registered_topologies())
    names.push_back(entry.name);
  EXPECT_THAT(names, testing::IsSupersetOf({"hourly-departures", "windowed-input", "word-count"}));
  EXPECT_TRUE(std::ranges::is_sorted(names));
}

TEST(RegisteredTopology, GivesItsTopicsTheFormatsOfItsSerdes) {
  const format::Scenario scenario =
      format::scenario_for(format::find_topology("hourly-departures"));

  EXPECT_EQ(scenario.topics.at("flights").format.value, Format{Encoding::json});
  EXPECT_EQ(scenario.topics.at("hourly-departures").format.key, (Format{Encoding::string, {1h}}));
  EXPECT_EQ(scenario.topics.at("hourly-departures").format.value, Format{Encoding::int64});
  EXPECT_EQ(format::scenario_for(format::find_topology("word-count")).topics.size(), 2);
}

TEST(RegisteredTopology, WithWindowedInputTakesWindows) {
  const auto key_of = [](const std::string& fields) {
    const format::Scenario scenario = parse(
        R"({"format": 1, "topology": "windowed-input", "steps": [{"produce": {"topic": "in", )" +
        fields + "}}]}");
    return std::get<step::Produce>(scenario.steps.at(0).action).records.at(0).key;
  };
  EXPECT_EQ(key_of(R"("key": "a", "window": [20, 30])"), "a" + hex("0000000000000014"));
  EXPECT_EQ(refusal_of([&] { key_of(R"("key": "a", "window": [20, 31])"); }),
            "steps[0].produce.window: these windows are 10 ms long");
  EXPECT_EQ(refusal_of([&] { key_of(R"("key": "a")"); }),
            "steps[0].produce: the required field 'window' is missing");
}

TEST(Examples, GenerateInputFromTheSeedAlone) {
  for (const char* name : {"hourly-departures", "word-count"}) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      Random first(seed);
      Random second(seed);
      const std::vector<InputRecord> records = format::find_topology(name).inputs(first);
      ASSERT_TRUE(records == format::find_topology(name).inputs(second));
      ASSERT_THAT(records.size(), testing::AllOf(testing::Ge(5), testing::Le(60)));
    }
  }
}

TEST(Examples, GenerateFlightsThatAreTiedLateAndOnBoundaries) {
  constexpr Timestamp hour = 3'600'000;
  std::set<std::string> kinds;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Timestamp newest = 0;
    for (const InputRecord& record : format::find_topology("hourly-departures").inputs(random)) {
      const Timestamp time = record.timestamp.value_or(0);
      const Timestamp end = time - (time % hour) + hour;
      if (time == newest) kinds.insert("tie");
      if (time % hour == 0) kinds.insert("first of its hour");
      if (time == end - 1) kinds.insert("last of its hour");
      if (newest >= end) kinds.insert(newest < end + (hour / 2) ? "in grace" : "too late");
      newest = std::max(newest, time);
    }
  }
  EXPECT_THAT(kinds, testing::SizeIs(5));
}

TEST(Examples, FlightScenariosHoldTheExcerpt) {
  for (const char* file : {"exactly-once.json", "at-least-once.json"}) {
    const format::Scenario scenario =
        format::read_scenario(std::filesystem::path("examples/flights") / file);
    const auto& records = std::get<step::Produce>(scenario.steps.at(0).action).records;
    ASSERT_EQ(records.size(), 2000);
    EXPECT_EQ(
        records.front(),
        (InputRecord{"flights", "MCI", R"({"delay":14,"miles":405,"to":"MDW"})", 978'307'260'000}));
  }
}

}  // namespace
}  // namespace weir
