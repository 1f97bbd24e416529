// When a task's rows reach its disk, and what a restart then replays.
#include "runtime/support.hpp"
#include "support/rig.hpp"

namespace weir {
namespace {

using namespace testing_support;

TEST(Checkpoints, ARestartReplaysOnlyWhatWasCommittedSinceTheLast) {
  Counting cluster(1, 1);
  cluster.send_keys(100);
  cluster.advance_wall_clock(5s);
  cluster.send_keys(3);
  cluster.crash(0);
  cluster.start(0);
  EXPECT_EQ(cluster.restored(0), 3);
  EXPECT_EQ(cluster.counts(0).get("0"), 2);
  EXPECT_EQ(cluster.counts(0).get("99"), 1);
}

TEST(Checkpoints, ACleanStopLeavesNothingToReplay) {
  Counting cluster(2, 1);
  cluster.send_keys(100);
  cluster.stop(0);
  cluster.start(0);
  EXPECT_EQ(cluster.restored(0), 0);
  EXPECT_EQ(cluster.counts(0).all().size(), 100U);
}

TEST(Checkpoints, AnIdleStandbyMakesThemToo) {
  Counting cluster(1, 2, {{"num.standby.replicas", "1"}});
  cluster.send_keys(100);
  cluster.advance_wall_clock(5s);
  const int standby = cluster.tasks_on(0) > 0 ? 1 : 0;
  ASSERT_EQ(cluster.restored(standby, "standby"), 100);
  cluster.crash(standby);
  cluster.start(standby);
  EXPECT_EQ(cluster.restored(standby, "standby"), 0);
}

TEST(Checkpoints, AQuerySeesSavedEvictedAndUnsavedRowsAlike) {
  Counting cluster(1, 1, {{"statestore.buffer.max.entries", "10"}});
  cluster.send_keys(30);
  cluster.send("29");
  cluster.send("28");
  std::map<Text, std::int64_t> expected;
  for (int key = 0; key < 30; ++key) expected[std::to_string(key)] = key < 28 ? 1 : 2;

  std::map<Text, std::int64_t> scanned;
  for (const auto& [key, count] : cluster.counts(0).all()) scanned[key] = count;
  EXPECT_EQ(scanned, expected);
  for (const auto& [key, count] : expected) EXPECT_EQ(cluster.counts(0).get(key), count) << key;
}

TEST(Checkpoints, AStoreWithNoChangelogKeepsEveryCommitThroughACrash) {
  Rig rig([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .reduce([](const Text& all, const Text& next) { return all + next; },
                {.store = "s", .logged = false})
        .to_stream()
        .to("out");
  });
  for (const char* value : {"a", "b", "c"}) {
    rig.send("in", "k", value);
    rig.crash_and_restart(DiskFate::kept);
  }
  EXPECT_THAT(rig.take(), testing::ElementsAre("k=a@0", "k=ab@0", "k=abc@0"));
}

}  // namespace
}  // namespace weir
