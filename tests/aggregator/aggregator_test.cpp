#include "aggregator/support.hpp"
#include "dsl/aggregator/group_row.hpp"
#include "ports/storage.hpp"
#include "support/bytes.hpp"
#include "support/errors.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

constexpr TimeDomain on_stream_time = TimeDomain::stream_time;

void pipe(TopologyTestDriver& driver, const Text& key, const Text& event, Duration time = 0ms) {
  driver.input<Text, Text>("in").pipe(key, event, time);
}

TEST(Condition, CountsTypesMarkersAndPredicatesCompose) {
  const OfLetters is_long = OfLetters::holds([](const Text& all) { return all.size() > 3; });
  const OfLetters ready = (OfLetters::all_of({"a", "b"}) && !is_long) ||
                          (OfLetters::marker("z") && OfLetters::count(3));

  EXPECT_TRUE(ready({.count = 3, .types = {"a", "b", "c"}, .value = "abc"}));
  EXPECT_FALSE(ready({.count = 3, .types = {"a", "b", "c"}, .value = "abcd"}));
  EXPECT_FALSE(ready({.count = 9, .types = {"a", "c"}}));
  EXPECT_FALSE(ready({.count = 2, .types = {"z"}}));
  EXPECT_TRUE(ready({.count = 3, .types = {"z"}}));
  EXPECT_FALSE(OfLetters()({.count = 1}));
  EXPECT_THROW(OfLetters::count(0), TopologyError);
  EXPECT_THROW(OfLetters::all_of({}), TopologyError);
  EXPECT_THROW(OfLetters::holds({}), TopologyError);
}

TEST(Aggregator, RefusesASpecThatCannotWorkAndSaysWhy) {
  const auto refusal = [](const std::function<void(Letters&)>& spoil) {
    Letters spec = letters(on_stream_time);
    spoil(spec);
    return message_of<TopologyError>([&] { topology_of(spec)(); });
  };
  EXPECT_THAT(refusal([](Letters& spec) { spec.name = ""; }), HasSubstr("needs a .name"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.name = "a b"; }), HasSubstr("cannot name"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.combine = {}; }),
              StartsWith("aggregator 'letters' needs a .combine"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.event_type = {}; }), HasSubstr(".event_type"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.timeout = {}; }), HasSubstr(".timeout"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.retention.after = -1s; }), HasSubstr(".retention"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.max_events = 0; }), HasSubstr(".max_events"));
  EXPECT_THAT(refusal([](Letters& spec) { spec.max_bytes = 0; }), HasSubstr(".max_bytes"));
}

TEST(Aggregator, RefusesInputsWhoseKeysWouldNeverMeet) {
  StreamsBuilder builder;
  tell(aggregator(builder.stream<Text, Text>({"in", "more"}), letters(on_stream_time)));
  EXPECT_THAT(message_of<TopologyError>([&] {
                TopologyTestDriver(builder.build(), {.topic_partitions = {{"more", 2}}});
              }),
              HasSubstr("Equal keys would reach different tasks"));
}

TEST(Aggregator, RepartitionsOnlyIfTheKeyHasChanged) {
  EXPECT_THAT(topology_of(letters(on_stream_time))().describe(), Not(HasSubstr("repartition")));

  StreamsBuilder builder;
  tell(
      aggregator(builder.stream<Text, Text>("in").select_key([](const Text&) { return Text("k"); }),
                 letters(on_stream_time)));
  TopologyTestDriver driver(builder.build(), {.partitions = 2});
  driver.input<Text, Text>("in").pipe_all({{"p", "a1", 0, {}, 0}});
  driver.input<Text, Text>("in").pipe_all({{"q", "b2", 0, {}, 1}});
  EXPECT_THAT(told(driver), ElementsAre("k update open a1", "k finalized completed a1b2"));
}

TEST(Aggregator, LeavesNullsOutAndCountsThem) {
  TopologyTestDriver by_own_key(topology_of(letters(on_stream_time)));
  StreamsBuilder builder;
  const auto key_of = [](const Text& event) {
    return event == "b9" ? std::nullopt : std::optional<Text>("k");
  };
  tell(aggregator(builder.stream<Text, Text>("in"), key_of, letters(on_stream_time)));
  TopologyTestDriver by_other_key(builder.build());
  for (TopologyTestDriver* driver : {&by_own_key, &by_other_key})
    driver->input<Text, Text>("in").pipe_all(
        {{std::nullopt, "a1"}, {"k", std::nullopt}, {"k", "b9"}});

  EXPECT_THAT(told(by_own_key), ElementsAre("k update open b9"));
  EXPECT_EQ(metric(by_own_key, "aggregator_null_total"), 2);
  EXPECT_THAT(told(by_other_key), ElementsAre("k update open a1"));
  EXPECT_EQ(metric(by_other_key, "weir_dropped_records_total"), 2);
}

TEST(Aggregator, AFailureGoesBeforeCompletion) {
  Letters spec = letters(on_stream_time);
  spec.complete_when = OfLetters::count(2);
  TopologyTestDriver driver(topology_of(spec));
  pipe(driver, "k", "a1");
  pipe(driver, "k", "x2");
  EXPECT_THAT(told(driver), ElementsAre("k update open a1", "k finalized failed a1x2"));
  EXPECT_EQ(metric(driver, "aggregator_failed_total"), 1);
}

TEST(Aggregator, TellsDuplicatesFromStragglers) {
  for (const Stragglers stragglers : {Stragglers::drop, Stragglers::correct}) {
    Letters spec = letters(on_stream_time);
    spec.stragglers = stragglers;
    TopologyTestDriver driver(topology_of(spec));
    for (const char* event : {"a1", "a1", "b2", "a1", "b2", "x3", "x3"}) pipe(driver, "k", event);

    const bool corrects = stragglers == Stragglers::correct;
    std::vector<Text> expected{"k update open a1", "k finalized completed a1b2"};
    if (corrects) expected.emplace_back("k correction completed a1b2x3");
    EXPECT_EQ(told(driver), expected);
    EXPECT_EQ(metric(driver, "aggregator_completed_total"), 1);
    EXPECT_EQ(metric(driver, "aggregator_duplicate_total"), corrects ? 4 : 3);
    EXPECT_EQ(metric(driver, "aggregator_late_total"), corrects ? 1 : 2);
    EXPECT_THAT(driver, HoldsProperties());
  }
}

TEST(Aggregator, AnEventWithNoIdIsNeverADuplicate) {
  TopologyTestDriver driver(topology_of(letters(on_stream_time)));
  pipe(driver, "k", "a");
  pipe(driver, "k", "a");
  EXPECT_THAT(told(driver), ElementsAre("k update open a", "k update open aa"));
}

TEST(Aggregator, StreamTimeCountsFromTheEarliestOrTheLatestTimestamp) {
  for (const auto& [since, due] :
       {std::pair(Since::first_event, 70s), std::pair(Since::last_event, 90s)}) {
    Letters spec = letters(on_stream_time);
    spec.timeout.since = since;
    TopologyTestDriver driver(topology_of(spec));
    pipe(driver, "k", "a1", 20s);
    pipe(driver, "k", "a2", 30s);
    pipe(driver, "k", "a3", 10s);
    pipe(driver, "k", "a3", 50s);
    driver.advance_stream_time(due - 1ms);
    EXPECT_THAT(told(driver), SizeIs(3));

    pipe(driver, "k", "b4", due);
    EXPECT_THAT((driver.output<Text, Text>("out").read()),
                ElementsAre(IsRecord("k", "k timeout timed_out a1a2a3", due)));
    EXPECT_EQ(metric(driver, "aggregator_expired_total"), 1);
    EXPECT_EQ(metric(driver, "aggregator_partial_total"), 1);
    EXPECT_EQ(metric(driver, "aggregator_late_total"), 1);
  }
}

TEST(Aggregator, TheWallClockCountsFromTheFirstOrTheLastArrival) {
  for (const auto& [since, left] :
       {std::pair(Since::first_event, 20s), std::pair(Since::last_event, 60s)}) {
    Letters spec = letters(TimeDomain::wall_clock);
    spec.timeout.since = since;
    TopologyTestDriver driver(topology_of(spec));
    pipe(driver, "k", "a1", 9h);
    driver.advance_wall_clock(40s);
    pipe(driver, "k", "a2", 2h);
    driver.advance_wall_clock(left - 1ms);
    EXPECT_THAT(told(driver), SizeIs(2));

    driver.advance_wall_clock(1ms);
    EXPECT_THAT((driver.output<Text, Text>("out").read()),
                ElementsAre(IsRecord("k", "k timeout timed_out a1a2", 9h)));
    EXPECT_THAT(driver, HoldsProperties());
  }
}

TEST(Aggregator, AResultHasTheHeadersOfTheEventLastAdded) {
  Letters spec = letters(on_stream_time);
  spec.stragglers = Stragglers::correct;
  TopologyTestDriver driver(topology_of(spec));
  const auto in = driver.input<Text, Text>("in");
  for (const char* event : {"a1", "a2"}) in.pipe("k", event, 0, {{"from", event}});
  in.pipe("k", "a1", 0, {{"from", "a duplicate"}});
  for (const char* event : {"a3", "b4"}) in.pipe("other", event, 1min, {{"from", event}});
  in.pipe("k", "b5", 1min, {{"from", "b5"}});

  std::vector<Headers> seen;
  for (const auto& record : driver.output<Text, Text>("out").read()) seen.push_back(record.headers);
  const auto from = [](const char* event) { return Headers{{"from", event}}; };
  EXPECT_THAT(seen,
              ElementsAre(from("a1"), from("a2"), from("a2"), from("a3"), from("b4"), from("b5")));
}

TEST(Aggregator, ForgetsAClosedGroupAfterItsRetentionAndNoSooner) {
  for (const TimeDomain clock : {on_stream_time, TimeDomain::wall_clock}) {
    Letters spec = letters(on_stream_time);
    spec.retention.clock = clock;
    TopologyTestDriver driver(topology_of(spec));
    const auto move_to = [&](Duration time) {
      clock == on_stream_time ? driver.advance_stream_time(time)
                              : driver.advance_wall_clock(time - Duration(driver.wall_clock()));
    };
    pipe(driver, "k", "x1");
    move_to(1h - 1ms);
    pipe(driver, "k", "a2");
    EXPECT_THAT(told(driver), ElementsAre("k finalized failed x1"));

    move_to(1h);
    EXPECT_THAT((driver.store<Text, Bytes>("letters-groups").entries()), IsEmpty());
    for (const char* timers : {"letters-timeouts", "letters-retentions"})
      EXPECT_THAT((driver.store<Text, Timestamp>(timers).entries()), IsEmpty());
    pipe(driver, "k", "a2", 1h);
    EXPECT_THAT(told(driver), ElementsAre("k update open a2"));
  }
}

TEST(Aggregator, BoundsAGroupAndItsCorrections) {
  Letters spec = letters(on_stream_time);
  spec.max_events = 2;
  spec.stragglers = Stragglers::correct;
  TopologyTestDriver driver(topology_of(spec));
  for (const char* event : {"a1", "a2", "a3", "a4", "a5"}) pipe(driver, "k", event);
  for (const char* event : {"a1", "b2"}) pipe(driver, "just", event);
  EXPECT_THAT(told(driver),
              ElementsAre("k update open a1", "k finalized overflowed a1a2",
                          "k correction overflowed a1a2a3", "k correction overflowed a1a2a3a4",
                          "just update open a1", "just finalized completed a1b2"));
  EXPECT_EQ(metric(driver, "aggregator_partial_total"), 1);
  EXPECT_EQ(metric(driver, "aggregator_expired_total"), 0);

  spec.max_events = 100;
  spec.max_bytes = 1000;
  TopologyTestDriver by_bytes(topology_of(spec));
  for (const char id : {'1', '2', '3'}) pipe(by_bytes, "k", "a" + Text(300, id));
  EXPECT_THAT(told(by_bytes),
              ElementsAre(StartsWith("k update"), StartsWith("k finalized overflowed")));
}

TEST(Aggregator, AnEventThatIsSkippedLeavesNoTrace) {
  Letters spec = letters(on_stream_time);
  spec.fail_when = OfLetters::holds([](const Text& all) -> bool {
    if (all.ends_with("c1")) throw std::runtime_error("no c");
    return false;
  });
  TopologyTestDriver driver(topology_of(spec),
                            {.config = {{"processing.exception.handler", "skip"}}});
  for (const char* event : {"c1", "a1"}) pipe(driver, "k", event);
  EXPECT_THAT(told(driver), ElementsAre("k update open a1"));
}

TEST(Aggregator, TheOpenGroupsAreCountedWhereTheirTasksRun) {
  ClusterDriver cluster(topology_of(letters(on_stream_time)), {.partitions = 2});
  for (const char* key : {"k", "l", "m", "n", "o", "p"}) pipe(cluster, key, "a1");
  pipe(cluster, "k", "b2");
  const Text open = "aggregator_open_groups";
  EXPECT_EQ(metric(cluster, open), 5);

  cluster.crash(0, {.disk = DiskFate::lost});
  cluster.start(0);
  EXPECT_EQ(metric(cluster, open), 5);
  cluster.start(1);
  EXPECT_GT(metric(cluster, open, 1), 0);
  EXPECT_EQ(metric(cluster, open, 0) + metric(cluster, open, 1), 5);
  cluster.advance_stream_time(1min);
  EXPECT_EQ(metric(cluster, open, 0) + metric(cluster, open, 1), 0);
}

TEST(Aggregator, StoresTheDocumentedBytes) {
  TopologyTestDriver driver(topology_of(letters(on_stream_time)));
  const auto row = [&] { return driver.store<Text, Bytes>("letters-groups").get("k"); };
  driver.input<Text, Text>("in").pipe("k", "a1", 5, {{"h", "v"}});
  EXPECT_EQ(row(), hex("01 00 0000000000000001 0000000000000000 0000000000000005 0000000000000005"
                       "00000001 00000001 31  00000001 00000001 61"
                       "00000001 00000001 68 00000001 76  00000002 6131"));
  pipe(driver, "other", "a1", 9ms);
  pipe(driver, "k", "b2", 7ms);
  EXPECT_EQ(row(), hex("01 01 0000000000000002 0000000000000000 0000000000000009 0000000000000007"
                       "00000002 00000001 31 00000001 32  00000000  00000000  ffffffff"));
  EXPECT_THAT(message_of<StorageError>([] { detail::GroupRow::decode(hex("02")); }),
              HasSubstr("has format 2"));
}

}  // namespace
}  // namespace weir
