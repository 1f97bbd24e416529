// Threads, moves, standbys and restarts.
#include "runtime/support.hpp"
#include "support/lone_application.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

constexpr std::uint64_t seeds = 10;

TEST(Threads, ShareAnInstancesTasks) {
  Counting cluster(4, 1, {{"num.stream.threads", "2"}});
  cluster.send_keys(40);
  for (const Metric& metric : cluster.metrics()) {
    if (metric.name != "weir_commit_duration_seconds") continue;
    EXPECT_GT(metric.buckets.back().count, 0U) << metric.labels.at("worker");
  }
  EXPECT_THAT(cluster.metrics(), Contains(Field(&Metric::labels, Contains(Pair("worker", "1")))));
  EXPECT_THAT(cluster.counts(0).all(), SizeIs(40));
}

TEST(Scaling, SpareInstancesWaitAndTakeOver) {
  Counting cluster(1, 3);
  cluster.send("a");
  EXPECT_EQ(cluster.tasks_on(1) + cluster.tasks_on(2), 0);
  cluster.crash(0);
  cluster.send("a");
  EXPECT_EQ(cluster.counts(cluster.owner_of("in", 0)).get("a"), 2);
}

TEST(Scaling, TasksThatStayAreNeverClosed) {
  std::vector<Text> lines;
  LoneApplication cluster({.topology = counts,
                           .config = exactly_once(),
                           .partitions = {{"in", 6}},
                           .trace = [&](std::string_view line) { lines.emplace_back(line); }});
  cluster.start(0);
  cluster.settle();
  cluster.start(1);
  cluster.settle();
  cluster.rebalance();
  cluster.settle();
  EXPECT_THAT(lines, Contains(HasSubstr("closes task")).Times(3));
}

TEST(Scaling, AMoveIsWarmedUpWhileTheOwnerRuns) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Counting cluster(2, 1, {{"acceptable.recovery.lag", "0"}}, seed);
    cluster.send_keys(100);
    cluster.without_settling([&] {
      cluster.slow("app-counts-changelog", 1min);
      cluster.start(1);
      cluster.advance_wall_clock(30s);
      EXPECT_EQ(cluster.tasks_on(0), 2);
    });
    EXPECT_EQ(cluster.tasks_on(1), 1);
    EXPECT_GT(cluster.restored(1, "standby"), 0);
    EXPECT_EQ(cluster.restored(1), 0);
  }
}

TEST(Scaling, ARestoreHoldsUpNoRunningTask) {
  Counting cluster(2, 2);
  cluster.send_keys(20);
  const std::int32_t kept = cluster.owner_of("in", 0) == 0 ? 0 : 1;
  cluster.without_settling([&] {
    cluster.slow("app-counts-changelog", 1min);
    cluster.stop(1);
    cluster.advance_wall_clock(1s);
    cluster.input<Text, Text>("in").pipe_all({{.key = "new", .value = "v", .partition = kept}});
    cluster.advance_wall_clock(1s);
    EXPECT_EQ(cluster.tasks_on(0), 1);
    EXPECT_EQ(cluster.counts(0, {.stale = true, .partition = kept}).get("new"), 1);
  });
  EXPECT_EQ(cluster.tasks_on(0), 2);
}

TEST(Failover, GoesToTheStandbyWithNothingToRestore) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Counting cluster(1, 3, {{"num.standby.replicas", "1"}}, seed);
    cluster.send_keys(50);
    const int standby = cluster.restored(1, "standby") > 0 ? 1 : 2;
    cluster.crash(0, {.disk = DiskFate::lost});
    EXPECT_EQ(cluster.owner_of("in", 0), standby);
    EXPECT_EQ(cluster.restored(standby), 0);
    EXPECT_EQ(cluster.restored(3 - standby, "standby"), 50);
  }
}

Topology last_values() {
  StreamsBuilder builder;
  builder.table<Text, Text>("in", {}, {.store = "last"});
  return builder.build();
}

TEST(Failover, AStandbyThatSleptThroughADeleteIsRebuilt) {
  Counting cluster(1, 2, {{"num.standby.replicas", "1"}}, 0, last_values);
  cluster.send("gone");
  cluster.pause(1);
  cluster.input<Text, Text>("in").pipe("gone", std::nullopt);
  cluster.send("kept");
  cluster.compact();
  cluster.advance_wall_clock(25h);
  cluster.compact();
  cluster.resume(1);
  cluster.crash(0);
  EXPECT_THAT((cluster.queries(1).key_value<Text, Text>("last").all()),
              ElementsAre(FieldsAre("kept", "v")));
}

TEST(Failover, AStandbyForgetsExpiredWindowsToo) {
  Counting cluster(1, 2, {{"num.standby.replicas", "1"}}, 0, final_counts);
  const auto windows = cluster.queries(1).windows<Text, std::int64_t>("windows", {.stale = true});
  cluster.send("a", 1);
  EXPECT_THAT(windows.fetch("a"), SizeIs(1));
  cluster.send("b", 1000);
  cluster.advance_wall_clock(11s);
  EXPECT_THAT(windows.fetch("a"), IsEmpty());
}

TEST(Restart, TasksWaitForItAndNeedNoRestore) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Counting cluster(4, 2, {{"scheduled.rebalance.max.delay.ms", "60000"}}, seed);
    cluster.send_keys(50);
    const int owner = cluster.owner_of("in", 0);
    // A crash loses what came after the last checkpoint.
    if (seed % 2 == 0) cluster.advance_wall_clock(5s);
    cluster.without_settling([&] {
      seed % 2 == 0 ? cluster.crash(owner) : cluster.stop(owner);
      cluster.advance_wall_clock(50s);
      EXPECT_EQ(cluster.tasks_on(1 - owner), 2);
      cluster.start(owner);
    });
    EXPECT_EQ(cluster.owner_of("in", 0), owner);
    EXPECT_EQ(cluster.restored(0) + cluster.restored(1) + cluster.restored(owner, "standby"), 0);
  }
}

TEST(Restart, TasksMoveOnceTheDelayIsOver) {
  Counting cluster(2, 2, {{"scheduled.rebalance.max.delay.ms", "60000"}});
  cluster.crash(0);
  EXPECT_EQ(cluster.tasks_on(1), 2);
  // The session's timeout, and then the delay.
  EXPECT_EQ(cluster.wall_clock(), 70'000);
}

TEST(Restart, StateThatHasMovedAwayIsRemovedAfterAWhile) {
  const auto restored_after = [](Duration absence) {
    Counting cluster(2, 1);
    cluster.send_keys(20);
    cluster.start(1);
    cluster.advance_wall_clock(absence);
    cluster.stop(1);
    return cluster.restored(0);
  };
  EXPECT_EQ(restored_after(9min), 0);
  EXPECT_GT(restored_after(11min), 0);
}

TEST(Listeners, HearOfEachStateAndOfARestoresProgress) {
  using enum ApplicationState;
  using Phase = RestoreProgress::Phase;
  std::vector<ApplicationState> states;
  std::vector<RestoreProgress> progress;
  const auto listeners = [&](int /*instance*/) {
    states.clear();
    progress.clear();
    return Listeners{
        .state = [&](ApplicationState /*from*/, ApplicationState to) { states.push_back(to); },
        .restore = [&](const RestoreProgress& now) { progress.push_back(now); }};
  };
  LoneApplication cluster({.topology = counts, .listeners = listeners});
  cluster.start(0);
  for (const char* key : {"a", "b", "c"}) cluster.produce({"in", key, "v", 1});
  cluster.settle();
  cluster.inject(0, {.disk = DiskFate::lost});
  cluster.start(0);
  cluster.settle();
  cluster.stop(0);
  cluster.settle();

  EXPECT_THAT(states, ElementsAre(rebalancing, running, stopping, stopped));
  // Three rows, and the marker of their transaction.
  EXPECT_THAT(progress.front(),
              FieldsAre(Phase::started, false, "counts", "app-counts-changelog", 0, 0, 4, 0));
  EXPECT_EQ(progress.at(1).phase, Phase::applied);
  EXPECT_THAT(progress.back(), FieldsAre(Phase::finished, false, "counts", _, 0, 4, 4, 3));
}

}  // namespace
}  // namespace weir
