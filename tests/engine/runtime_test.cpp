// Instances on the simulator, in the cases that scenario files cannot set up.
#include <gmock/gmock.h>

#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using State = topologies::Host::State;

void produce(LoneApplication& cluster, const std::string& key, Timestamp time = 1) {
  cluster.produce({"in", key, "v", time});
  cluster.settle();
}

std::int64_t last_count(const topologies::Application& cluster) {
  return default_serde<std::int64_t>().deserialize(*records_in(cluster, "out").back().value);
}

void restart(LoneApplication& cluster, const std::function<void()>& meanwhile) {
  cluster.stop(0);
  cluster.settle();
  meanwhile();
  cluster.start(0);
  cluster.settle();
}

std::string error_with_existing(const TopicSpec& topic) {
  LoneApplication cluster({.topology = counts, .partitions = {{"in", 2}}});
  EXPECT_TRUE(cluster.brokers().topics.create(topic).ok());
  cluster.start(0);
  cluster.settle();
  return error_of(cluster, 0);
}

// The window starts that are left in the changelog, after a record in each of ten windows.
std::set<Timestamp> windows_logged_with(const Config& config) {
  LoneApplication cluster({.topology = final_counts, .config = config});
  cluster.start(0);
  for (Timestamp time = 0; time < 100; time += 10) produce(cluster, "a", time);
  cluster.advance(24h * 30);
  cluster.inject(0, {faults::Kind::delete_expired});
  cluster.settle();
  const broker::Partition& log = cluster.brokers().topics.at({"app-windows-changelog", 0});
  std::set<Timestamp> times;
  for (Offset offset = log.start(); offset < log.high_watermark(); ++offset) {
    if (log.at(offset).committed()) times.insert(log.at(offset).record.timestamp);
  }
  return times;
}

// The store keeps windows for 15 ms.
TEST(InternalTopics, AWindowChangelogLosesOnlyWhatHasExpiredInStreamTime) {
  const char* const longer = "windowstore.changelog.additional.retention.ms";
  EXPECT_THAT(windows_logged_with({}), ElementsAre(80, 90));
  EXPECT_THAT(windows_logged_with({{"topic.retention.ms", "5"}}), ElementsAre(80, 90));
  EXPECT_THAT(windows_logged_with({{longer, "20"}}), ElementsAre(60, 70, 80, 90));
  EXPECT_THAT(windows_logged_with({{longer, "-1"}}), SizeIs(10));
  EXPECT_THAT(windows_logged_with({{longer, "9223372036854775807"}}), SizeIs(10));
  EXPECT_THAT(windows_logged_with({{"topic.retention.ms", "-1"}}), SizeIs(10));
}

TEST(InternalTopics, OneThatWouldLoseStateIsRefused) {
  EXPECT_THAT(error_with_existing({"app-counts-changelog", 3}),
              HasSubstr("has 3 partitions, but the topology needs 2"));
  EXPECT_THAT(error_with_existing({"app-counts-changelog", 2, 1, {{"retention.ms", "1000"}}}),
              HasSubstr("cleanup.policy=compact"));
  EXPECT_EQ(error_with_existing({"app-counts-changelog", 2, 1, {{"retention.ms", "-1"}}}), "");
}

TEST(InternalTopics, AnUnknownSettingIsRefusedAsABrokerWould) {
  LoneApplication cluster({.topology = counts, .config = {{"topic.segment.m", "1"}}});
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("Did you mean 'segment.ms'?"));
}

TEST(Startup, AMissingTopicIsNamed) {
  LoneApplication cluster({.topology = counts});
  cluster.brokers().topics.remove("in");
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("input topic 'in' does not exist"));
}

TEST(Commits, WaitForTheIntervalOrAFullBuffer) {
  const auto outputs_after = [](Duration wait, const char* buffer) {
    Config config = exactly_once();
    LoneApplication cluster({.topology = counts,
                             .config = config.set("statestore.cache.max.bytes", "0")
                                           .set("statestore.uncommitted.max.bytes", buffer)});
    cluster.start(0);
    cluster.settle();
    cluster.produce({"in", "a", "v", 1});
    cluster.advance(wait);
    return records_in(cluster, "out").size();
  };
  EXPECT_EQ(outputs_after(99ms, "100000"), 0U);
  EXPECT_EQ(outputs_after(101ms, "100000"), 1U);
  EXPECT_EQ(outputs_after(1ms, "10"), 1U);
}

TEST(Stopping, CommitsAndHandsOverWithNoTimeOut) {
  LoneApplication cluster({.topology = counts, .config = exactly_once()});
  cluster.start(0);
  cluster.settle();
  cluster.start(1);
  cluster.produce({"in", "a", "v", 1});
  cluster.advance(1ms);
  ASSERT_THAT(records_in(cluster, "out"), IsEmpty());
  cluster.stop(0);
  cluster.advance(1ms);
  EXPECT_EQ(cluster.state(0), State::down);
  EXPECT_EQ(last_count(cluster), 1);
  produce(cluster, "a");
  EXPECT_EQ(last_count(cluster), 2);
  EXPECT_EQ(cluster.now(), 2);
}

TEST(Restoring, ARestartOnTheSameDiskReadsOnlyWhatItLacks) {
  std::vector<std::string> lines;
  LoneApplication cluster({.topology = counts,
                           .config = exactly_once(),
                           .trace = [&](std::string_view line) { lines.emplace_back(line); }});
  cluster.start(0);
  for (const char* key : {"a", "b", "c"}) produce(cluster, key);
  // Time for a checkpoint.
  cluster.advance(5s);
  cluster.inject(0, {.at = FaultPoint::after_commit});
  produce(cluster, "d");
  lines.clear();
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(lines, Contains(HasSubstr("after restoring 1 records")));
}

TEST(Restoring, ALongAbsenceCostsNothingIfOnlyAMarkerWasMissed) {
  LoneApplication cluster({.topology = counts, .config = exactly_once()});
  cluster.start(0);
  produce(cluster, "a");
  restart(cluster, [&] { cluster.advance(48h); });
  EXPECT_THAT(cluster.warnings(), IsEmpty());
}

TEST(Restoring, LocalStateOfAnEarlierChangelogIsNotUsed) {
  LoneApplication cluster({.topology = counts, .config = {{"accept.state.loss", "counts"}}});
  cluster.start(0);
  produce(cluster, "a");
  restart(cluster, [&] {
    broker::Topics& topics = cluster.brokers().topics;
    topics.remove("app-counts-changelog");
    ASSERT_TRUE(
        topics.create({"app-counts-changelog", 1, 1, {{"cleanup.policy", "compact"}}}).ok());
    // As long as the first, so that only the topic's id tells them apart.
    cluster.produce({"app-counts-changelog", "b", default_serde<std::int64_t>().serialize(7), 1});
  });
  produce(cluster, "a");
  EXPECT_EQ(last_count(cluster), 1);
  produce(cluster, "b");
  EXPECT_EQ(last_count(cluster), 8);
}

TEST(Restoring, AForeignChangelogRecordIsNamed) {
  LoneApplication cluster({.topology = final_counts});
  cluster.start(0);
  cluster.settle();
  restart(cluster, [&] { cluster.produce({"app-windows-changelog", "k", "v", 1}); });
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("offset 0 of topic 'app-windows-changelog'"));
}

TEST(Inputs, AGapThatTheUserAcceptsIsPassedWithAWarning) {
  LoneApplication cluster({.topology = counts, .config = {{"auto.offset.reset", "earliest"}}});
  cluster.start(0);
  produce(cluster, "a");
  for (int i = 0; i < 3; ++i) cluster.produce({"in", "a", "v", 1});
  cluster.brokers().topics.find(TopicPartition{"in", 0})->delete_before(3);
  cluster.settle();
  EXPECT_EQ(last_count(cluster), 2);
  EXPECT_THAT(cluster.warnings(), ElementsAre(HasSubstr("no longer offset 1")));
}

TEST(Inputs, AFormerOwnerTakesNoDeletionBehindTheNextForAGap) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    LoneApplication cluster({.topology = counts, .seed = seed});
    cluster.start(0);
    cluster.settle();
    cluster.inject(0, {faults::Kind::pause});
    cluster.start(1);
    produce(cluster, "a");
    cluster.inject({.kind = faults::Kind::delete_records, .topic = "in", .offset = 1});
    cluster.resume(0);
    produce(cluster, "a");
    EXPECT_EQ(error_of(cluster, 0), "");
    EXPECT_EQ(last_count(cluster), 2);
  }
}

TEST(Inputs, AnAdvanceMeansNothingToALaterTopicOfTheSameName) {
  LoneApplication cluster({.topology = final_counts});
  cluster.advance_stream_time(1000);
  cluster.brokers().topics.remove("in");
  ASSERT_TRUE(cluster.brokers().topics.create({"in"}).ok());
  cluster.start(0);
  produce(cluster, "a");
  EXPECT_EQ(cluster.journal().committed_drops(), 0);
}

TEST(Coordination, ALostPlanFencesEveryOwnerThatItHad) {
  LoneApplication cluster(
      {.topology = counts,
       .config = Config(exactly_once()).set("transaction.timeout.ms", "600000")});
  cluster.start(0);
  produce(cluster, "a");
  cluster.inject(0, {.kind = faults::Kind::pause, .at = FaultPoint::before_commit});
  produce(cluster, "a");
  cluster.brokers().topics.remove("app-weir-plan");
  cluster.start(1);
  cluster.settle();
  // It did not come to the zombie's transaction timing out.
  EXPECT_EQ(cluster.now(), 10'000);
  cluster.resume(0);
  produce(cluster, "a");
  EXPECT_THAT(records_in(cluster, "out"), SizeIs(3));
  EXPECT_EQ(last_count(cluster), 3);
}

TEST(Coordination, ForeignRecordsInAControlTopicAreSkipped) {
  LoneApplication cluster({.topology = counts});
  cluster.start(0);
  cluster.settle();
  cluster.produce({"app-weir-plan", "plan", "hello", 1});
  produce(cluster, "a");
  EXPECT_EQ(last_count(cluster), 1);
  EXPECT_THAT(cluster.warnings(), ElementsAre(HasSubstr("which Weir did not write")));
}

Topology repeated() {
  StreamsBuilder builder;
  builder.stream<std::string, std::int32_t>("in")
      .flat_map_values([](const std::string& key, std::int32_t count) {
        return std::vector<std::string>(static_cast<std::size_t>(count), key + key);
      })
      .to("out");
  return builder.build();
}

TEST(Producing, MoreThanTheQueueHoldsLosesNothing) {
  LoneApplication cluster({.topology = repeated, .config = exactly_once()});
  cluster.start(0);
  cluster.produce({"in", "a", default_serde<std::int32_t>().serialize(100'010), 1});
  cluster.produce({"in", "b", default_serde<std::int32_t>().serialize(1), 1});
  cluster.settle();
  const std::vector<Record> out = records_in(cluster, "out");
  ASSERT_THAT(out, SizeIs(100'011));
  EXPECT_EQ(out.back().key, "b");
}

TEST(Producing, AnOversizedRecordStopsTheInstanceAndCommitsNothing) {
  LoneApplication cluster({.topology = repeated, .config = exactly_once()});
  cluster.start(0);
  cluster.produce({"in", "a", default_serde<std::int32_t>().serialize(1), 1});
  cluster.produce({"in", std::string(400'000, 'x'), default_serde<std::int32_t>().serialize(1), 1});
  cluster.settle();
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("topic 'out' is too large"));
  EXPECT_THAT(records_in(cluster, "out"), IsEmpty());
  EXPECT_EQ(cluster.brokers().offsets.fetch("app", {"in", 0}), std::nullopt);
}

}  // namespace
}  // namespace weir
