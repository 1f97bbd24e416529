#include <gmock/gmock.h>

#include "cluster/driver.hpp"
#include "contract/scratch_directory.hpp"
#include "format/read.hpp"
#include "run/scenario_run.hpp"
#include "support/lone_application.hpp"
#include "weir/save_scenario.hpp"
#include "word_count.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Text = std::string;

void take_every_kind_of_step(ClusterDriver& cluster) {
  const auto lines = cluster.input<Text, Text>("text-lines");
  const auto counts = cluster.output<Text, std::int64_t>("word-counts");
  lines.pipe("a", "to be or not", 1s, {{"h", "x"}});
  counts.read();
  cluster.without_settling([&] {
    lines.pipe_all({{"b", "to be"}, {std::nullopt, "that is", 2s, {}, 1}});
    cluster.run(40);
    counts.read();
    cluster.crash(1, {.disk = DiskFate::lost});
    cluster.output<Text, std::int64_t>("app-counts-changelog").read();
  });
  cluster.start(1);
  cluster.pause(0);
  lines.pipe_bytes("\xff", "the question");
  cluster.resume(0);
  cluster.advance_wall_clock(1min);
  cluster.advance_stream_time(5s);
  cluster.rebalance();
  cluster.compact();
  cluster.delete_expired();
  cluster.skew_clock(1, -2s);
  cluster.slow_work({.per_input = 5ms});
  cluster.disconnect(0);
  cluster.lose_commit(1, {.applied = false, .silence = 3s});
  cluster.fail_send(1);
  lines.pipe_aborted({{"c", "never seen"}});
  lines.pipe("c", "or not");
  cluster.reconnect(0);
  cluster.without_settling([&] {
    cluster.outage(2s);
    cluster.slow("text-lines", 3s, 0);
    cluster.expire_transaction(1);
  });
  cluster.stop(0);
  EXPECT_THAT(counts.read(), testing::Not(testing::IsEmpty()));
}

TEST(SaveScenario, TheFileReplaysTurnForTurn) {
  const contract::ScratchDirectory directory;
  const std::string file = directory.path() / "saved.json";
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    ClusterDriver cluster(examples::word_count,
                          {.partitions = 2,
                           .instances = 2,
                           .config = {{"processing.guarantee", "exactly_once_v2"}},
                           .seed = seed});
    take_every_kind_of_step(cluster);
    save_scenario(cluster, "word-count", file);

    const format::Scenario saved = format::read_scenario(file);
    const auto replayed = run::run_scenario(saved);
    EXPECT_EQ(replayed->failure().value_or(checkers::Failure()).message, "");
    EXPECT_EQ(replayed->world().trace_hash(),
              testing_support::application_of(cluster).world().trace_hash());
    EXPECT_EQ(
        std::ranges::count_if(saved.steps,
                              [](const format::Step& step) {
                                return std::holds_alternative<step::ExpectRecords>(step.action);
                              }),
        3);
    EXPECT_THROW(save_scenario(cluster, "word-count", file + "/below-a-file"), Error);
  }
}

}  // namespace
}  // namespace weir
