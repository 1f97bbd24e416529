// Timeouts on the wall clock, which must neither overtake the backlog nor wait for lag to be zero.
#include "aggregator/support.hpp"
#include "support/errors.hpp"
#include "support/lone_application.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

// Each seed has its own cluster, guarantee and number of repartitions before the Aggregator.
// "answered" and "forgotten" each have their first event.
void for_each_cluster(const std::function<void(ClusterDriver&, int repartitions)>& story,
                      const Config& config = {}, int instances = 1) {
  for (std::uint64_t seed = 0; seed < seeds() && !Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    DriverOptions options{.partitions = 2, .instances = instances, .config = config, .seed = seed};
    options.config.set("processing.guarantee", seed % 2 == 0 ? "exactly_once_v2" : "at_least_once");
    const auto repartitions = static_cast<int>(seed % 3);
    ClusterDriver cluster(topology_of(letters(TimeDomain::wall_clock), repartitions), options);
    cluster.input<Text, Text>("in").pipe_all({{"answered", "a1"}, {"forgotten", "a1"}});
    ASSERT_THAT(told(cluster), SizeIs(2));
    story(cluster, repartitions);
    EXPECT_THAT(cluster, HoldsProperties());
  }
}

// Behind more records than a task takes in one turn.
void answer(ClusterDriver& cluster) {
  std::vector<NewRecord<Text, Text>> backlog(
      application_of(cluster).world().seed() % 50 < 3 ? 600 : 5, {"answered", "a1"});
  backlog.push_back({"answered", "b2"});
  cluster.input<Text, Text>("in").pipe_all(backlog);
}

auto only_the_forgotten_timed_out() {
  return UnorderedElementsAre("answered finalized completed a1b2",
                              "forgotten timeout timed_out a1");
}

TEST(WallClockTimeout, WaitsForWhatCameWhileNoInstanceRan) {
  for_each_cluster([](ClusterDriver& cluster, int) {
    cluster.crash(0, {.disk = DiskFate::lost});
    answer(cluster);
    cluster.advance_wall_clock(5min);
    cluster.start(0);
    EXPECT_THAT(told(cluster), only_the_forgotten_timed_out());
  });
}

TEST(WallClockTimeout, WaitsForAnyTopicOnTheWayThatIsSlow) {
  for_each_cluster([](ClusterDriver& cluster, int repartitions) {
    const auto hop =
        static_cast<int>(application_of(cluster).world().seed() / 6) % (repartitions + 1);
    cluster.without_settling([&] {
      cluster.slow(hop == 0 ? "in" : "app-hop" + std::to_string(hop - 1) + "-repartition", 3min);
      answer(cluster);
    });
    EXPECT_THAT(told(cluster), only_the_forgotten_timed_out());
  });
}

TEST(WallClockTimeout, WaitsAfterAnOutageOfTheBrokers) {
  for_each_cluster([](ClusterDriver& cluster, int) {
    cluster.without_settling([&] {
      answer(cluster);
      cluster.outage(3min);
    });
    EXPECT_THAT(told(cluster), only_the_forgotten_timed_out());
  });
}

// The owner of the answer's partition freezes while it processes it: under exactly-once, in an open
// transaction. Its tasks move to their standbys only after the timeout is due.
TEST(WallClockTimeout, WaitsForAFrozenInstanceAndItsSuccessor) {
  for_each_cluster(
      [](ClusterDriver& cluster, int) {
        cluster.advance_wall_clock(58s - Duration(cluster.wall_clock()));
        cluster.pause(cluster.owner_of("in", partition_for("answered", 2)),
                      FaultPoint::before_commit);
        answer(cluster);
        const std::vector<Text> lines = told(cluster);
        // At-least-once may repeat one.
        EXPECT_THAT(std::set(lines.begin(), lines.end()), only_the_forgotten_timed_out());
      },
      {{"num.standby.replicas", "1"}}, 3);
}

TEST(WallClockTimeout, AnInstanceThatIsCutOffHoldsItsOwnAndLetsTheClusterRest) {
  for_each_cluster(
      [](ClusterDriver& cluster, int) {
        cluster.disconnect(0);
        answer(cluster);
        cluster.advance_wall_clock(2min);
        cluster.reconnect(0);
        EXPECT_THAT(told(cluster), only_the_forgotten_timed_out());
      },
      {}, 2);
}

TEST(WallClockTimeout, FiresThoughTheInputIsNeverReadToItsEnd) {
  for_each_cluster([](ClusterDriver& cluster, int repartitions) {
    const auto in = cluster.input<Text, Text>("in");
    std::vector<Text> lines;
    cluster.without_settling([&] {
      cluster.skew_clock(0, 2min);
      // Each partition gets a record between any two things that happen.
      for (int turn = 1; turn < 20'000 && lines.empty(); ++turn) {
        in.pipe_all({{"p", std::nullopt, {}, {}, 0}, {"q", std::nullopt, {}, {}, 1}});
        cluster.run(1);
        // A task asks only now and then how far those upstream have got.
        if (repartitions > 0 && turn % 200 == 0) cluster.advance_wall_clock(100ms);
        if (turn % 20 == 0) lines = told(cluster);
      }
    });
    EXPECT_THAT(lines, Contains(HasSubstr("timeout timed_out a1")));
  });
}

TEST(WallClockTimeout, WaitsForWhatACacheHolds) {
  const auto cached = [] {
    StreamsBuilder builder;
    tell(aggregator(builder.table<Text, Text>("in", {}, {.store = "latest"}).to_stream(),
                    letters(TimeDomain::wall_clock)));
    return builder.build();
  };
  ClusterDriver cluster(cached);
  cluster.input<Text, Text>("in").pipe("k", "a1");
  cluster.stop(0);
  cluster.input<Text, Text>("in").pipe("k", "b2");
  cluster.advance_wall_clock(5min);
  cluster.start(0);
  EXPECT_THAT(told(cluster), ElementsAre("k update open a1", "k finalized completed a1b2"));
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST(WallClockRetention, OutlastsAStragglerInTheBacklog) {
  for_each_cluster([](ClusterDriver& cluster, int) {
    cluster.advance_wall_clock(2min);
    ASSERT_THAT(told(cluster), SizeIs(2));
    cluster.stop(0);
    answer(cluster);
    cluster.advance_wall_clock(2h);
    cluster.start(0);
    EXPECT_THAT(told(cluster), IsEmpty());
    EXPECT_THAT((cluster.store<Text, Bytes>("letters-groups").entries()), IsEmpty());
  });
}

TEST(TimersAfterBacklog, AreRefusedOnStreamTime) {
  static const TimersSpec<Text> spec{.name = "patient", .after_backlog = true};
  class Patient : public Processor<Text, Text> {
    void init(Context& context) override {
      context.timers(spec, [](const Text&, Timestamp) {});
    }
    void process(const Record& /*record*/, Context& /*context*/) override {}
  };
  StreamsBuilder builder;
  builder.stream<Text, Text>("in").process([] { return Patient(); }, {.stores = {spec}});
  EXPECT_THAT(message_of<Error>([&] { TopologyTestDriver{builder.build()}; }),
              HasSubstr("'patient' are on stream time"));
}

TEST(Rewind, NeedsEveryInstanceDownAndAnInput) {
  ClusterDriver cluster(topology_of(letters(TimeDomain::wall_clock)));
  EXPECT_THAT(message_of<Error>([&] { cluster.rewind(); }), HasSubstr("instance 0 is running"));
  cluster.stop(0);
  EXPECT_THAT(message_of<Error>([&] { cluster.rewind("out"); }), HasSubstr("topic 'out'"));
}

TEST(Rewind, ReadsAllAgainEvenAfterACrashInMidCommit) {
  for_each_cluster([](ClusterDriver& cluster, int) {
    cluster.crash(0, {.at = FaultPoint::during_commit});
    cluster.input<Text, Text>("in").pipe("answered", "a1");
    cluster.rewind("in");
    cluster.start(0);
    EXPECT_GE(metric(cluster, "aggregator_duplicate_total"), 3);
    EXPECT_THAT(told(cluster), IsEmpty());
  });
}

}  // namespace
}  // namespace weir
