#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/faults.hpp"
#include "support/share.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

void to_late(const KStream<Text, Text>& late) { late.to("late"); }

template <class Windows>
Wiring diverting(const Windows& windows) {
  return [=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .windowed_by(windows)
        .divert_late(to_late)
        .count()
        .to_stream()
        .to("out");
  };
}

TEST(LateRecords, GoToTheirOwnStreamAsTheyCame) {
  for (const Wiring& build : {diverting(tumbling(10ms).grace(5ms)), diverting(hopping(10ms, 2ms)),
                              diverting(sliding(10ms)), diverting(session(10ms))}) {
    Rig rig(build);
    rig.send("in", "a", "on time", 100);
    rig.crash_and_restart();
    rig.take();
    rig.send({{"in", "b", "late", 30, {}, {{"h", "x"}}}});
    EXPECT_THAT(records_in(rig.cluster(), "late"),
                ElementsAre(Record{"b", "late", 30, {{"h", "x"}}}));
    EXPECT_THAT(rig.take(), IsEmpty());
    EXPECT_EQ(rig.dropped(), 0);
  }
}

TEST(LateRecords, OneThatMissesSomeWindowsStillCountsInTheRest) {
  Rig rig(diverting(hopping(10ms, 5ms)));
  rig.send("in", "a", "v", 21);
  rig.take();
  rig.send("in", "b", "v", 17);
  EXPECT_THAT(rig.take(), SizeIs(1));
  EXPECT_THAT(rig.take("late"), ElementsAre("b=v@17"));
}

TEST(LateRecords, UnderFaultsEachRecordIsEitherCountedOrDiverted) {
  const auto check = [](const topologies::Application& cluster, const RunInput& produced) {
    auto accounted = std::ssize(records_in(cluster, "late"));
    for (const auto& [window, count] : table_in(cluster, "out"))
      accounted += default_serde<std::int64_t>().deserialize(count);
    EXPECT_EQ(accounted, std::ranges::count_if(produced.records, [](const InputRecord& record) {
                return record.key.has_value();
              }));
  };
  EXPECT_EQ(
      first_failure({topology_of(diverting(tumbling(5ms))), nasty_records({"in"}), {}, {}, check}),
      "");
}

// Regroups by value into windows of a minute, and shows each final result as "key=aaa".
void final_minutes(StreamsBuilder& builder) {
  builder.stream<Text, MaybeText>("in")
      .group_by([](const MaybeText& value) { return value; })
      .windowed_by(tumbling(1min))
      .aggregate([] { return Text(); },
                 [](const Text&, const MaybeText&, const Text& all) { return all + "a"; })
      .suppress(until_window_closes())
      .to_stream()
      .select_key([](const Windowed<Text>& key, const Text&) { return key.key; })
      .to("out");
}

const Config idle_after_ten_seconds{{"idle.advance.ms", "10000"}};
constexpr Timestamp noon = 978'350'400'000;

TEST(IdleAdvance, IsOffUnlessAskedFor) {
  Rig rig(final_minutes);
  rig.send("in", "k", "x", noon);
  rig.wait(1h);
  EXPECT_THAT(rig.take(), IsEmpty());
}

TEST(IdleAdvance, StreamTimeGoesOnAtThePaceOfTheWallClockEvenWithEmptyPartitions) {
  Rig rig(final_minutes, idle_after_ten_seconds, {{"in", 3}});
  rig.send({{"in", "k", "x", noon + 5000, 0}});
  rig.wait(30s);
  // Its window is still open.
  rig.send({{"in", "k", "x", noon + 6000, 1}});
  rig.wait(20s);
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.wait(30s);
  EXPECT_THAT(rig.take(), ElementsAre("x=aa@" + std::to_string(noon + 6000)));
}

TEST(IdleAdvance, AQuietPartitionFollowsTheBusyOneAndNotTheWallClock) {
  Rig rig(
      [](StreamsBuilder& builder) {
        builder.stream<Text, Text>("in")
            .group_by_key()
            .windowed_by(tumbling(100ms).emit(EmitStrategy::on_close))
            .reduce(std::plus<>())
            .to_stream()
            .select_key([](const Windowed<Text>& key, const Text&) { return key.key; })
            .to("out");
      },
      idle_after_ten_seconds, {{"in", 2}});
  rig.send({{"in", "quiet", "v", 1, 0}});
  const auto trickle = [&](Timestamp from) {
    for (Timestamp time = from; time < from + 12; ++time) {
      rig.send({{"in", "busy", "", time, 1}});
      rig.wait(5s);
    }
  };
  trickle(50);
  EXPECT_THAT(rig.take(), IsEmpty());
  trickle(100);
  EXPECT_THAT(rig.take(), UnorderedElementsAre("quiet=v@1", "busy=@61"));
  EXPECT_EQ(rig.dropped(), 0);
}

TEST(IdleAdvance, ABacklogIsNeverOvertaken) {
  Rig rig(final_minutes, idle_after_ten_seconds, {{"in", 2}});
  rig.send({{"in", "k", "x", 1, 0}});
  rig.cluster().stop(0);
  rig.send({{"in", "k", "x", 2, 1}});
  rig.wait(1h);
  rig.cluster().start(0);
  rig.wait(2min);
  EXPECT_THAT(rig.take(), ElementsAre("x=aa@2"));
}

TEST(IdleAdvance, LeavesOneRecordInItsTopicAfterCompaction) {
  Rig rig(final_minutes, idle_after_ten_seconds);
  rig.send("in", "k", "x", 1);
  rig.advance_stream_time(2);
  rig.advance_stream_time(3);
  rig.wait(5min);
  rig.cluster().compact();
  const broker::Partition& log = rig.cluster().brokers().topics.at({"app-weir-advances", 0});
  std::vector<MaybeText> kept;
  for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
    if (!log.at(offset).compacted) kept.push_back(log.at(offset).record.key);
  }
  EXPECT_GT(log.high_watermark(), 20);
  EXPECT_THAT(kept, ElementsAre("2", "3", "idle"));
}

TEST(IdleAdvance, HoldsUnderFaults) {
  int with_results = 0;
  const auto count = [&](const topologies::Application& cluster, const RunInput&) {
    with_results += records_in(cluster, "out").empty() ? 0 : 1;
  };
  const Inputs near_the_end_of_a_minute = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in"})(random);
    for (InputRecord& record : records) record.timestamp = record.timestamp.value_or(0) + 59'000;
    return records;
  };
  // All 25 runs in every build, since few of them have results.
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"}) {
    EXPECT_EQ(first_failure({topology_of(final_minutes),
                             near_the_end_of_a_minute,
                             {{"idle.advance.ms", "3000"}, {"processing.guarantee", guarantee}},
                             {},
                             count,
                             25 * share}),
              "");
  }
  // No record is late enough to close a window.
  EXPECT_GT(with_results, 5);
}

}  // namespace
}  // namespace weir
