// Where reading starts, and what is purged behind it.
#include "runtime/support.hpp"
#include "support/lone_application.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Topology copying() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in").to("out");
  builder.stream<Text, Text>("history", {.offset_reset = OffsetReset::earliest})
      .repartition({.name = "moved"})
      .to("out");
  return builder.build();
}

LoneApplication::Options resetting_to(const Text& place, std::uint64_t seed = 0) {
  return {.topology = copying,
          .config = with(exactly_once(), {{"auto.offset.reset", place}}),
          .seed = seed};
}

std::multiset<Text> copied(const topologies::Application& cluster) {
  std::multiset<Text> values;
  for (const Record& record : records_in(cluster, "out")) values.insert(record.value.value_or(""));
  return values;
}

TEST(OffsetReset, LatestSkipsWhatWasThereButForASourceWithItsOwn) {
  LoneApplication cluster(resetting_to("latest"));
  cluster.produce({"in", "k", "old"});
  cluster.produce({"history", "k", "kept"});
  cluster.start(0);
  cluster.settle();
  cluster.produce({"in", "k", "new"});
  cluster.settle();
  EXPECT_THAT(copied(cluster), ElementsAre("kept", "new"));
}

TEST(OffsetReset, LatestRaisesNoFalseAlarm) {
  Counting cluster(1, 0, {{"auto.offset.reset", "latest"}});
  cluster.send("a");
  cluster.start(0);
  cluster.send("a");
  EXPECT_EQ(cluster.counts(0).get("a"), 1);
}

TEST(OffsetReset, AJumpIsNotRepeatedAfterACrash) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    LoneApplication cluster(resetting_to("latest", seed));
    cluster.start(0);
    cluster.advance(1ms);
    cluster.inject(0, {});
    cluster.produce({"in", "k", "new"});
    cluster.start(0);
    cluster.settle();
    EXPECT_THAT(copied(cluster), ElementsAre("new"));
  }
}

TEST(OffsetReset, NoneRefusesAPartitionWithNoOffset) {
  LoneApplication cluster(resetting_to("none"));
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("topic 'in', partition 0, has no committed offset"));
}

// The offset of "in" is 1, and then `meanwhile` happens while "b" and "c" wait.
std::pair<std::multiset<Text>, Text> after_absence(
    const Text& place, const std::function<void(LoneApplication&)>& meanwhile) {
  LoneApplication cluster(resetting_to(place));
  for (const char* value : {"a", "b", "c"}) cluster.produce({"in", "k", value});
  const std::vector<CommittedOffset> offsets{{{"in", 0}, 1}};
  cluster.brokers().offsets.commit("app", offsets);
  meanwhile(cluster);
  cluster.start(0);
  cluster.settle();
  return {copied(cluster), error_of(cluster, 0)};
}

TEST(OffsetReset, AnOffsetThatAToolCommittedIsHonoured) {
  for (const char* place : {"earliest", "latest", "none"})
    EXPECT_THAT(after_absence(place, [](LoneApplication&) {}), Pair(ElementsAre("b", "c"), ""));
}

TEST(OffsetReset, DecidesAboutAnOffsetThatIsOutOfRange) {
  const auto retention = [](LoneApplication& cluster) {
    cluster.brokers().topics.find(TopicPartition{"in", 0})->delete_before(2);
  };
  EXPECT_THAT(after_absence("earliest", retention), Pair(ElementsAre("c"), ""));
  EXPECT_THAT(after_absence("latest", retention), Pair(IsEmpty(), ""));
  EXPECT_THAT(after_absence("none", retention), Pair(IsEmpty(), HasSubstr("no longer offset 1")));
}

TEST(OffsetReset, DecidesAboutAnOffsetThatHasExpired) {
  const auto eight_days = [](LoneApplication& cluster) { cluster.advance(192h); };
  EXPECT_THAT(after_absence("earliest", eight_days), Pair(ElementsAre("a", "b", "c"), ""));
  EXPECT_THAT(after_absence("latest", eight_days), Pair(IsEmpty(), ""));
  EXPECT_THAT(after_absence("none", eight_days), Pair(IsEmpty(), HasSubstr("has expired")));
}

Topology joining() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .join(builder.stream<Text, Text>("other"),
            [](const Text& left, const Text& /*right*/) { return left; }, {.before = 10ms})
      .to("out");
  return builder.build();
}

TEST(ForeignOffsets, AJoinOverwritesNoRecordFromBeforeThem) {
  LoneApplication cluster({.topology = joining});
  cluster.start(0);
  cluster.produce({"in", "k", "before", 5});
  cluster.settle();
  cluster.stop(0);
  cluster.settle();
  const std::vector<CommittedOffset> without_metadata{{{"in", 0}, 1}, {{"other", 0}, 0}};
  cluster.brokers().offsets.commit("app", without_metadata);

  cluster.start(0);
  cluster.produce({"in", "k", "after", 5});
  cluster.produce({"other", "k", "partner", 6});
  cluster.settle();
  EXPECT_THAT(copied(cluster), ElementsAre("after", "before"));
}

TEST(IdleInputs, KeepTheirOffsets) {
  Counting cluster(1, 1, {{"auto.offset.reset", "latest"}});
  cluster.advance_wall_clock(192h);
  cluster.stop(0);
  cluster.send("a");
  cluster.start(0);
  EXPECT_EQ(cluster.counts(0).get("a"), 1);
}

TEST(Purging, TakesWhatIsCommittedFromRepartitionTopicsOnly) {
  LoneApplication cluster(resetting_to("earliest"));
  cluster.start(0);
  cluster.produce({"history", "k", "a"});
  cluster.settle();
  const broker::Partition& moved = cluster.brokers().topics.at({"app-moved-repartition", 0});
  EXPECT_EQ(moved.start(), 0);

  cluster.inject({.kind = faults::Kind::slow, .period = 1h, .topic = "app-moved-repartition"});
  const Offset committed = moved.high_watermark();
  cluster.produce({"history", "k", "b"});
  cluster.advance(31s);
  EXPECT_EQ(moved.start(), committed);
  EXPECT_EQ(cluster.brokers().topics.at({"history", 0}).start(), 0);
  cluster.settle();
  EXPECT_THAT(copied(cluster), ElementsAre("a", "b"));
}

}  // namespace
}  // namespace weir
