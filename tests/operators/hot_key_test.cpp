// One key gets all the records. Ten times as many must cost about ten times the work.
#include <gmock/gmock.h>

#include "support/counting_disk.hpp"
#include "support/lone_task.hpp"
#include "support/rig.hpp"

namespace weir {
namespace {

using namespace testing_support;

struct HotKeyCase {
  Text name;
  Wiring build;
  // Of the record with this number. The inputs take turns.
  std::function<Timestamp(std::int64_t)> time = [](std::int64_t number) { return number; };
  // Every so many records have a null value.
  std::int64_t deletes_every = 0;
};

struct HotKeyWork {
  std::int64_t looks = 0;
  std::int64_t logged_bytes = 0;
  std::int64_t results = 0;
};

HotKeyWork work_for(const HotKeyCase& hot, std::int64_t records, std::size_t cache_bytes) {
  CountingDisk disk;
  LoneTask lone(topology_of(hot.build)(), {{"in", 1}, {"other", 1}, {"out", 1}}, disk, cache_bytes);
  const std::size_t inputs = lone.task().inputs().size();
  for (std::int64_t number = 0; number < records; ++number) {
    const bool deletes = hot.deletes_every > 0 && number % hot.deletes_every == 0;
    const Record record{"hot", deletes ? MaybeText() : "v", hot.time(number)};
    lone.task().consume(static_cast<std::size_t>(number) % inputs, record.view(number));
    if (number % 5 == 4) lone.commit();
  }
  lone.task().request_advance(10'000'000);
  lone.commit();
  return {disk.looks, lone.logged_bytes, lone.results};
}

Text both_values(const MaybeText& left, const MaybeText& right) {
  return left.value_or("-") + right.value_or("-");
}

KStream<Text, Text> hot_stream(StreamsBuilder& builder, const Text& topic = "in") {
  return builder.stream<Text, Text>(topic);
}

template <class Windows>
Wiring counting_in(Windows windows) {
  return [windows](StreamsBuilder& builder) {
    hot_stream(builder).group_by_key().windowed_by(windows).count("n").to_stream().to("out");
  };
}

Wiring joining_in(JoinWindows windows) {
  return [windows](StreamsBuilder& builder) {
    hot_stream(builder).outer_join(hot_stream(builder, "other"), both_values, windows).to("out");
  };
}

Wiring joining_versions(Duration history) {
  return [history](StreamsBuilder& builder) {
    const auto rows = builder.table<Text, Text>("other", {}, {.store = "rows", .history = history});
    hot_stream(builder).left_join(rows, both_values, {.grace = history}).to("out");
  };
}

std::vector<HotKeyCase> hot_key_cases() {
  const auto backwards = [](std::int64_t number) { return 1'000'000 - number; };
  const auto scattered = [](std::int64_t number) { return number * 7919 % 100'003; };
  const auto one_instant = [](std::int64_t) { return 5; };
  return {
      {"OneSession", counting_in(session(1h))},
      {"OneSessionBackwards", counting_in(session(1h).grace(1h)), backwards},
      {"OneSessionScattered", counting_in(session(1h).grace(1h)), scattered},
      {"ManySessionsBackwards", counting_in(session(1ms).grace(1h)),
       [](std::int64_t number) { return 1'000'000 - (5 * number); }},
      {"SessionOnClose", counting_in(session(1h).emit(EmitStrategy::on_close))},
      {"Tumbling", counting_in(tumbling(10ms).grace(1h))},
      {"Hopping", counting_in(hopping(20ms, 5ms).emit(EmitStrategy::on_close))},
      {"Sliding", counting_in(sliding(5ms).grace(1h))},
      {"SlidingInOneInstant", counting_in(sliding(1h)), one_instant},
      {"UnmatchedInOneInstant", joining_in({.before = -1s, .after = 2s}), one_instant},
      {"Unmatched", joining_in({.before = -1min, .after = 2min})},
      {"Matched", joining_in({.before = 3ms, .grace = 1h})},
      {"ShortHistory", joining_versions(10ms)},
      {"ShortHistoryWithDeletes", joining_versions(10ms), [](std::int64_t n) { return n; }, 3},
      {"LongHistory", joining_versions(1h), scattered},
      {"SuppressedSelfJoin",
       [](StreamsBuilder& builder) {
         const auto rows = builder.table<Text, Text>("in");
         rows.join(rows.suppress(until_time_limit(3ms)), both_values).to_stream().to("out");
       }},
  };
}

TEST(HotKey, WorkGrowsNoFasterThanTheInput) {
  for (const HotKeyCase& hot : hot_key_cases()) {
    for (const std::size_t cache_bytes : {0U, 1U << 20U}) {
      SCOPED_TRACE(hot.name + (cache_bytes > 0 ? ", cached" : ""));
      const HotKeyWork small = work_for(hot, 500, cache_bytes);
      const HotKeyWork large = work_for(hot, 5000, cache_bytes);
      EXPECT_GT(large.results, 0);
      EXPECT_LE(large.looks, 13 * (small.looks + 500));
      EXPECT_LE(large.logged_bytes, 13 * small.logged_bytes);
    }
  }
}

TEST(HotKey, ManyUnmatchedRecordsOfOneInstantKeepTheirOrderThroughARestore) {
  Rig rig([](StreamsBuilder& builder) {
    hot_stream(builder).left_join(hot_stream(builder, "other"), both_values, {10ms}).to("out");
  });
  std::vector<Text> pairs;
  std::vector<Text> unmatched;
  for (int number = 0; number < 100; ++number) {
    const Text value = std::to_string(number);
    rig.send({{"in", "matched", value, 5}, {"in", "alone", value, 5}});
    pairs.push_back("matched=" + value + "!@6");
    unmatched.push_back("alone=" + value + "-@5");
    if (number % 40 == 39) rig.crash_and_restart();
  }
  rig.send("other", "matched", "!", 6);
  EXPECT_EQ(rig.take(), pairs);
  rig.crash_and_restart();
  rig.advance_stream_time(100);
  EXPECT_EQ(rig.take(), unmatched);
}

}  // namespace
}  // namespace weir
