// What a run's story says of timers, punctuations, drops and the system's answers.
#include <ctime>

#include "format/read.hpp"
#include "format/registry.hpp"
#include "run/scenario_run.hpp"
#include "testdriver/callbacks.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

std::vector<Text> story_of(const TopologyFactory& topology,
                           const std::vector<InputRecord>& records) {
  format::Scenario scenario = format::scenario_for({.name = "told", .topology = topology});
  for (auto& [name, topic] : scenario.topics) topic.partitions = 1;
  scenario.steps = {{step::Produce{records}}, {step::Advance{1min}}};
  std::vector<Text> story;
  const auto run = run::run_scenario(
      scenario, {.story = [&](std::string_view line) { story.emplace_back(line); }});
  EXPECT_EQ(run->world().trace_hash(), run::run_scenario(scenario, {})->world().trace_hash());
  return story;
}

const TimersSpec<Text> by_events{.name = "by-events", .domain = TimeDomain::stream_time};
const TimersSpec<Text> by_clock{.name = "by-clock", .domain = TimeDomain::wall_clock};

struct Alarmed final : TextProcessor {
  void init(Context& context) override {
    for (const TimersSpec<Text>& spec : {by_events, by_clock})
      timers.push_back(context.timers(spec, [](const Text&, Timestamp) {}));
    context.schedule(100ms, TimeDomain::stream_time, [](Timestamp) {});
    context.schedule(50s, TimeDomain::wall_clock, [](Timestamp) { std::time(nullptr); });
  }
  void process(const Record& record, Context& /*context*/) override {
    timers[0].set(record.key, record.timestamp + 10);
    timers[1].set(record.key, 30'000);
  }
  std::vector<Timers<Text>> timers;
};

TEST(Story, ShowsAnOutputThatIsAlsoAnInput) {
  const auto topology = [] {
    StreamsBuilder builder;
    builder.stream<Text, Text>("in")
        .map_values([](const Text& text) { return text + "!"; })
        .to("both");
    builder.stream<Text, Text>("both").to("out");
    return builder.build();
  };
  EXPECT_THAT(story_of(topology, {{"in", "k", "v", 5}}),
              IsSupersetOf(
                  {"instance 0 reads in/0 at offset 0",
                   R"(instance 0 reads both/0 at offset 0, where a task has written "k" = "v!")"}));
}

TEST(Story, ShowsTimersAndPunctuationsFiring) {
  const std::vector<Text> story =
      story_of(processing([] { return Alarmed(); }, {by_events, by_clock}),
               {{"in", "a", "v", 5}, {"in", "b", "v", 120}});
  EXPECT_THAT(
      story,
      IsSupersetOf(
          {R"(the stream-time timer of node under-test fires in task 0_0 for key "a", due at 15)",
           R"(the wall-clock timer of node under-test fires in task 0_0 for key "b", due at 30000)",
           "the stream-time punctuation of node under-test fires in task 0_0, at 120",
           "node 'under-test' reads time()"}));
  EXPECT_THAT(story, Contains(StartsWith("the wall-clock punctuation of node under-test fires")));
}

TEST(Story, GivesTheKeyOfADroppedRecord) {
  EXPECT_THAT(
      story_of(final_counts, {{"in", "early", "v", 100}, {"in", "late", "v", 1}}),
      Contains(EndsWith(R"(drops a record: window closed (key "late", at offset 1 of in/0))")));
}

}  // namespace
}  // namespace weir
