// Each fault does to the cluster what it says, and the engine comes through it.
#include <weir/effect.hpp>
#include <weir/matchers.hpp>
#include <weir/streams.hpp>

#include "cluster/driver.hpp"
#include "support/errors.hpp"
#include "support/topologies.hpp"
#include "testdriver/both_ways.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Text = std::string;
using Counts = std::map<Text, std::int64_t>;
using State = topologies::Host::State;

class Faults : public TestWithParam<std::uint64_t> {
 protected:
  void TearDown() override { EXPECT_THAT(cluster_, HoldsProperties()); }

  void pipe(const Text& key = "a") { cluster_.input<Text, Text>("in").pipe(key, "v", 1); }
  Counts counted() { return cluster_.output<Text, std::int64_t>("out").table(); }
  const topologies::Application& inside() const { return application_of(cluster_); }
  // With markers, and with what was aborted.
  Offset written() const { return inside().brokers().topics.at({"out", 0}).high_watermark(); }

  void expect_stopped_and_redone() {
    EXPECT_EQ(inside().state(0), State::down);
    cluster_.start(0);
    EXPECT_EQ(counted(), (Counts{{"a", 1}}));
  }

  ClusterDriver cluster_{counts, {.config = exactly_once(), .seed = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Seeds, Faults, Range<std::uint64_t>(0, 8));

TEST_P(Faults, AnInstanceThatIsCutOffLosesItsTaskAndComesBack) {
  cluster_.start(1);
  cluster_.disconnect(0, FaultPoint::before_commit);
  pipe();
  EXPECT_EQ(cluster_.owner_of("in", 0), 1);
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
  cluster_.reconnect(0);
  cluster_.stop(1);
  pipe();
  EXPECT_EQ(counted(), (Counts{{"a", 2}}));
}

TEST_P(Faults, NothingIsCommittedInAnOutageAndAllAfterIt) {
  cluster_.without_settling([&] {
    cluster_.outage(10min);
    pipe();
    cluster_.advance_wall_clock(9min);
    EXPECT_EQ(written(), 0);
  });
  EXPECT_GE(cluster_.wall_clock(), 600'000);
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
}

TEST_P(Faults, ASlowPartitionIsReadOnlyLater) {
  cluster_.without_settling([&] {
    cluster_.slow("in", 5s, 0);
    pipe();
    cluster_.advance_wall_clock(4s);
    EXPECT_EQ(written(), 0);
  });
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
}

TEST_P(Faults, AnExpiredTransactionIsAbortedAndDoneAgain) {
  cluster_.expire_transaction(0, FaultPoint::before_commit);
  pipe();
  EXPECT_EQ(written(), 4);
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
}

TEST_P(Faults, ACommitWithNoAnswerCountsOnceWhateverBecameOfIt) {
  std::int64_t count = 0;
  for (const bool applied : {true, false}) {
    for (const Duration silence : {Duration(1s), Duration(20s), Duration(6min)}) {
      const Timestamp before = cluster_.wall_clock();
      cluster_.lose_commit(0, {applied, silence});
      pipe();
      EXPECT_GT(cluster_.wall_clock(), before);
      EXPECT_EQ(counted(), (Counts{{"a", ++count}}));
    }
  }
}

TEST_P(Faults, ASendThatTimesOutIsDoneAgainWithNoRestart) {
  cluster_.fail_send(0);
  pipe();
  EXPECT_EQ(inside().state(0), State::running);
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
}

TEST_P(Faults, AnOversizedSendStopsTheInstance) {
  cluster_.fail_send(0, SendError::too_large);
  pipe();
  EXPECT_THAT(counted(), IsEmpty());
  expect_stopped_and_redone();
}

TEST_P(Faults, AnExceptionStopsTheInstance) {
  cluster_.throw_exception(0, 1);
  pipe();
  EXPECT_THAT(counted(), IsEmpty());
  expect_stopped_and_redone();
}

TEST_P(Faults, AFullDiskStopsTheInstanceAndLosesNothing) {
  cluster_.fill_disk(0);
  pipe();
  expect_stopped_and_redone();
  EXPECT_EQ((cluster_.store<Text, std::int64_t>("counts").get("a")), 1);
}

TEST_P(Faults, AbortedInputTakesOffsetsAndIsNeverSeen) {
  cluster_.input<Text, Text>("in").pipe_aborted({{"a", "v", 1}, {"b", "v", 1}});
  pipe();
  EXPECT_EQ(inside().brokers().topics.at({"in", 0}).high_watermark(), 4);
  EXPECT_EQ(counted(), (Counts{{"a", 1}}));
}

TEST_P(Faults, CompactionCanStrikeInMidRestore) {
  for (const char* key : {"a", "b", "a", "b", "a"}) pipe(key);
  cluster_.crash(0, {.disk = DiskFate::lost});
  cluster_.compact({0, FaultPoint::during_restore});
  cluster_.start(0);
  pipe("b");
  EXPECT_EQ(counted(), (Counts{{"a", 3}, {"b", 3}}));
}

TEST(Journal, AFenceThatNeverHappenedGivesUpNoWork) {
  struct Listener : client::WriteListener {
    void aborted(const std::string& /*producer*/) override { ++times; }
    int times = 0;
  } listener;
  kernel::Scheduler scheduler(0);
  broker::Cluster brokers(scheduler);
  client::Client client(brokers, listener);
  client.make_producer({.name = "worker", .transactional = true});
  EXPECT_EQ(listener.times, 0);
  EXPECT_TRUE(client.make_producer({.name = "worker", .transactional = true})->init().ok());
  EXPECT_EQ(listener.times, 1);
}

TEST(Retention, TakesOnlyExpiredWindowsFromAChangelog) {
  ClusterDriver cluster(final_counts, {.config = exactly_once()});
  const auto in = cluster.input<Text, Text>("in");
  for (const int time : {1, 100}) in.pipe("a", "v", time);
  cluster.delete_expired();
  EXPECT_GT(application_of(cluster).brokers().topics.at({"app-windows-changelog", 0}).start(), 0);
  cluster.crash(0, {.disk = DiskFate::lost});
  cluster.start(0);
  in.pipe("a", "v", 101);
  cluster.advance_stream_time(200);
  EXPECT_THAT((cluster.output<Windowed<Text>, std::int64_t>("out").read()),
              ElementsAre(IsRecord(InWindow("a", 0, 10), 1), IsRecord(InWindow("a", 100, 110), 2)));
}

class Stamp : public ValueProcessor<Text, Text, std::int64_t> {
  void process(const Record& /*record*/, Context& context) override {
    context.forward(context.wall_clock());
  }
};

TEST(ClockSkew, ShowsInTheWallClockThatAProcessorReads) {
  ClusterDriver cluster([] {
    StreamsBuilder builder;
    builder.stream<Text, Text>("in").process_values([] { return Stamp(); }).to("out");
    return builder.build();
  });
  cluster.advance_wall_clock(1min);
  cluster.skew_clock(0, -20s);
  cluster.input<Text, Text>("in").pipe("a", "v");
  EXPECT_THAT((cluster.output<Text, std::int64_t>("out").read()),
              ElementsAre(IsRecord("a", cluster.wall_clock() - 20'000)));
}

TopologyFactory charging(bool idempotent) {
  return [idempotent] {
    Effect<Text, Text>::Options bank{
        .name = "charge",
        .perform = [](const Text&) -> Text { throw Error("the real bank was called"); },
        .stand_in = [](const Text& order) { return "receipt for " + order; }};
    if (idempotent) bank.idempotency_key = std::identity();
    StreamsBuilder builder;
    builder.stream<Text, Text>("in")
        .map_values([charge = Effect<Text, Text>(bank)](const Text& id, const Text& order) {
          return charge(id, order);
        })
        .to("out");
    return builder.build();
  };
}

const DriverOptions once{.config = exactly_once(), .checks = {.require = {Property::effects_once}}};

class EffectsInADriver : public testing_support::BothWays {};
INSTANTIATE_TEST_SUITE_P(, EffectsInADriver, testing_support::both_ways,
                         testing::PrintToStringParamName());

TEST_P(EffectsInADriver, OneThatFailsIsTriedAgainAndTakesEffectOnce) {
  TopologyTestDriver driver = make_driver(charging(false), once);
  driver.fail_effect("charge");
  driver.input<Text, Text>("in").pipe("o1", "books");
  EXPECT_EQ(driver.effects("charge"), (Counts{{"o1", 1}}));
  EXPECT_THAT((driver.output<Text, Text>("out").read()),
              ElementsAre(IsRecord("o1", "receipt for books")));
  EXPECT_THAT(driver, HoldsProperties());
}

TEST_P(EffectsInADriver, OneThatTimesOutTakesEffectTwiceUnlessItHasAKey) {
  for (const bool idempotent : {false, true}) {
    TopologyTestDriver driver = make_driver(charging(idempotent), once);
    driver.fail_effect("charge", EffectError::timed_out);
    driver.input<Text, Text>("in").pipe("o1", "books");
    EXPECT_EQ(driver.effects("charge"), (Counts{{"o1", idempotent ? 1 : 2}}));
    EXPECT_EQ(driver.violation().value_or(""),
              idempotent
                  ? ""
                  : "effects_once: 'charge' took effect 2 times for o1, and may do so only once");
  }
}

TEST(Effects, FailuresThatATestMadeUpAreNotHeldAgainstTheTopology) {
  ClusterDriver cluster(charging(true), {.config = {{"task.timeout.ms", "100"}}});
  for (int times = 0; times < 2; ++times) cluster.fail_effect("charge");
  cluster.input<Text, Text>("in").pipe("o1", "books");
  cluster.start(0);
  EXPECT_EQ(cluster.effects("charge"), (Counts{{"o1", 1}}));
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST_P(EffectsInADriver, AKeyThatTwoIdsShareLosesOneOfThem) {
  TopologyTestDriver driver = make_driver(charging(true), once);
  for (const char* id : {"o1", "o2"}) driver.input<Text, Text>("in").pipe(id, "books");
  EXPECT_THAT(driver.violation(),
              Optional(HasSubstr("never took effect for o2: its idempotency key books")));
}

TEST(Effects, ABudgetAllowsRepeats) {
  ClusterDriver cluster(charging(false),
                        {.config = exactly_once(), .checks = {.effect_repeats = 1}});
  cluster.crash(0, {FaultPoint::before_commit});
  cluster.input<Text, Text>("in").pipe("o1", "books");
  cluster.start(0);
  EXPECT_EQ(cluster.effects("charge"), (Counts{{"o1", 2}}));
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST_P(EffectsInADriver, AFailureThatMeetsNoCallTestedNothing) {
  TopologyTestDriver driver = make_driver(charging(false));
  driver.fail_effect("refund");
  driver.input<Text, Text>("in").pipe("o1", "books");
  EXPECT_THAT(driver.violation(), Optional(HasSubstr("effect 'refund' was not called")));
}

TEST(Effects, CanBeCalledOnlyFromATopology) {
  const Effect<int> ring({.name = "ring", .perform = [](int) {}});
  EXPECT_THAT(message_of<Error>([&] { ring("id", 1); }), HasSubstr("'ring'"));
}

}  // namespace
}  // namespace weir
