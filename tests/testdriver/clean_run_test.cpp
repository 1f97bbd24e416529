// The property matches_clean_run.
#include <random>

#include "checkers/judge.hpp"
#include "cluster/reading.hpp"
#include "support/share.hpp"
#include "testdriver/callbacks.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

const Checks clean_run{.require = {Property::matches_clean_run}};

Text clean_run_failure(const TopologyFactory& topology, const Config& config,
                       const Inputs& inputs = plain_records) {
  return first_failure(
      {.topology = topology, .inputs = inputs, .config = config, .checks = clean_run});
}

const TopologyFactory joined_by_arrival = from_input([](const TextStream& in) {
  in.group_by([](const Text&) { return Text("all"); }).reduce(std::plus<>()).to_stream().to("out");
});

Topology enriched() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .join(builder.table<Text, Text>("rows"), std::plus<>())
      .select_key([](const Text& value) { return value.substr(0, 1); })
      .to("out");
  return builder.build();
}

TEST(MatchesCleanRun, HoldsWhereOrderIndependentIsTooStrict) {
  const Inputs two_topics = nasty_records({"in", "rows"});
  EXPECT_THAT(failure_under_faults(joined_by_arrival, {Property::order_independent}),
              StartsWith("order_independent"));
  EXPECT_EQ(clean_run_failure(joined_by_arrival, exactly_once()), "");
  EXPECT_EQ(clean_run_failure(enriched, exactly_once(),
                              [&](Random& random) {
                                std::vector<InputRecord> records = two_topics(random);
                                std::erase_if(records,
                                              [](const auto& each) { return !each.value; });
                                return records;
                              }),
            "");
  EXPECT_EQ(clean_run_failure(final_counts, exactly_once()), "");
}

TEST(MatchesCleanRun, SeesDoubleCountsUnderAtLeastOnce) {
  // It ends at the first failure, so it can have all its runs under the sanitizers too.
  EXPECT_THAT(first_failure({.topology = counts,
                             .inputs = plain_records,
                             .config = at_least_once(),
                             .runs = 40 * share,
                             .checks = clean_run}),
              AllOf(StartsWith("matches_clean_run: for key"), HasSubstr("in this run, but with")));
  EXPECT_EQ(clean_run_failure(counts, exactly_once()), "");
}

TEST(MatchesCleanRun, LetsTasksRaceToWriteOneKey) {
  const TopologyFactory under_one_key = from_input([](const TextStream& in) {
    in.group_by_key()
        .count()
        .to_stream()
        .select_key([](std::int64_t) { return Text("all"); })
        .to("out");
  });
  EXPECT_EQ(clean_run_failure(under_one_key, exactly_once()), "");
}

TEST(MatchesCleanRun, LetsEventsRepeatUnderAtLeastOnce) {
  EXPECT_EQ(
      clean_run_failure(from_input([](const TextStream& in) { in.to("out"); }), at_least_once()),
      "");
}

// After a repeat, at_least_once compares nothing with a replay.
TEST(MatchesCleanRun, SeesAnEventThatDependsOnARestart) {
  struct Numbering final : TextProcessor {
    void process(const Record& record, Context& context) override {
      context.forward(record.key, std::to_string(++count));
    }
    int count = 0;
  };
  const auto verdict_of = [](const Checks& checks) {
    ClusterDriver cluster(processing([] { return Numbering(); }),
                          {.config = at_least_once(), .checks = checks});
    cluster.input<Text, Text>("in").pipe("k", "v");
    cluster.crash(0, {.at = FaultPoint::before_commit});
    cluster.input<Text, Text>("in").pipe("k", "v");
    cluster.start(0);
    cluster.input<Text, Text>("in").pipe("k", "v");
    return cluster.violation().value_or("held");
  };
  EXPECT_EQ(verdict_of({}), "held");
  EXPECT_THAT(verdict_of(clean_run),
              HasSubstr(R"(topic 'out' gets "3" 0 times in this run, but once in a clean run)"));
}

TEST(MatchesCleanRun, WarnsOfWhatItCannotCompare) {
  LoneApplication cluster({values_from([] { return std::to_string(std::random_device()()); })});
  cluster.start(0);
  cluster.produce({"in", "k", "v", 1});
  cluster.settle();
  cluster.inject({faults::Kind::crash, 0});
  const auto warnings = [&] {
    checkers::Judge judge(cluster::print_plainly);
    judge.check_properties(cluster, clean_run);
    EXPECT_FALSE(judge.failure());
    return judge.warnings();
  };
  EXPECT_THAT(warnings(), ElementsAre(EndsWith("not compared, as no instance runs at the end")));
  cluster.start(0);
  cluster.produce({"in", "k", "v", 2});
  cluster.settle();
  EXPECT_THAT(warnings(), ElementsAre("matches_clean_run: topic 'out' was not compared, as it "
                                      "depends on the system's clock or on random numbers"));
}

}  // namespace
}  // namespace weir
