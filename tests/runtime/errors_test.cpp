// Records that fail, and workers that do.
#include "support/errors.hpp"
#include "runtime/support.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

const Config& dead_letters() {
  static const Config config{{"errors.dead.letter.queue.topic.name", "dead"},
                             {"deserialization.exception.handler", "dead_letter"},
                             {"processing.exception.handler", "dead_letter"},
                             {"production.exception.handler", "dead_letter"},
                             {"producer.message.max.bytes", "2000"}};
  return config;
}

// Repeats "x" as often as the value says.
Topology repeating() {
  StreamsBuilder builder;
  builder.stream<Text, std::int32_t>("in", {.name = "source"})
      .map_values(
          [](const Text& /*key*/, std::int32_t count) {
            if (count < 0) throw std::domain_error("it is negative");
            return Text(static_cast<std::size_t>(count), 'x');
          },
          "repeat")
      .to("out", {.name = "sink"});
  return builder.build();
}

Bytes number(std::int32_t value) { return default_serde<std::int32_t>().serialize(value); }

Text cause(const Record& letter, const Text& name) {
  const auto header = std::ranges::find(letter.headers, "__streams.errors." + name, &Header::name);
  return header == letter.headers.end() ? "none" : header->value.value_or("null");
}

TEST(Handlers, SendEachKindOfFailureToTheDeadLetterTopic) {
  Rig rig(repeating, dead_letters());
  rig.send({{"in", "a", "?", 1, 0, {{"trace", "1"}}},
            {"in", "b", number(-1), 2},
            {"in", "c", number(3000), 3},
            {"in", "d", number(2), 4},
            {"in", "e", Text(5000, '?'), 5}});
  EXPECT_THAT(rig.take(), ElementsAre("d=xx@4"));
  EXPECT_EQ(rig.dropped(), 4);

  const std::vector<Record> letters = records_in(rig.cluster(), "dead");
  ASSERT_THAT(letters, SizeIs(4));
  EXPECT_THAT(letters[0], FieldsAre("a", "?", _, Contains(Header{"trace", "1"})));
  EXPECT_EQ(cause(letters[0], "exception"), "weir::SerdeError");
  EXPECT_THAT(letters[1], FieldsAre("b", number(-1), _, _));
  const std::map<Text, Text> expected{{"exception", "std::domain_error"},
                                      {"message", "it is negative"},
                                      {"node", "repeat"},
                                      {"topic", "in"},
                                      {"partition", "0"},
                                      {"offset", "1"}};
  for (const auto& [name, value] : expected) EXPECT_EQ(cause(letters[1], name), value);
  EXPECT_THAT(cause(letters[2], "message"), HasSubstr("too large"));
  EXPECT_EQ(cause(letters[2], "node"), "sink");
  EXPECT_THAT(letters[3], FieldsAre("e", std::nullopt, _, _));
}

TEST(Handlers, EachIsForItsOwnKind) {
  const std::map<Text, Bytes> bad{
      {"deserialization", "?"}, {"processing", number(-1)}, {"production", number(2'000'000)}};
  for (const auto& [skipped, unused] : bad) {
    for (const auto& [kind, value] : bad) {
      Rig rig(repeating, {{skipped + ".exception.handler", "skip"}});
      rig.send("in", "a", value);
      EXPECT_EQ(rig.error().empty(), kind == skipped) << kind << " with a handler for " << skipped;
    }
  }
}

TEST(Handlers, ADeadLetterIsWrittenExactlyOnce) {
  const auto inputs = [](Random& random) {
    std::vector<InputRecord> records(1 + random.below(20));
    for (InputRecord& record : records)
      record = {"in", std::to_string(random.below(5)),
                random.pick(std::vector<Bytes>{"?", number(-1), number(3000), number(1)}), 1};
    return records;
  };
  const auto check = [](const topologies::Application& cluster, const RunInput& produced) {
    const auto is_bad = [](const InputRecord& record) { return record.value != number(1); };
    EXPECT_THAT(records_in(cluster, "dead"),
                SizeIs(std::ranges::count_if(produced.records, is_bad)));
  };
  EXPECT_EQ(
      first_failure(
          {.topology = repeating, .inputs = inputs, .config = dead_letters(), .check = check}),
      "");
}

Text append_unless_bad(const Text& /*key*/, const Text& value, const Text& all) {
  if (value == "0") throw std::runtime_error("bad");
  return all + value;
}

Topology windows_that_fail() {
  StreamsBuilder builder;
  const auto stream = builder.stream<Text, Text>("in");
  const auto empty = [] { return Text(); };
  stream.group_by_key()
      .windowed_by(hopping(10ms, 5ms).emit(EmitStrategy::on_close))
      .aggregate(empty, append_unless_bad)
      .to_stream()
      .select_key([](const auto& key, const Text&) { return key.key; })
      .to("out");
  stream.group_by_key()
      .windowed_by(session(10ms))
      .aggregate(empty, append_unless_bad,
                 [](const Text&, const Text& first, const Text& second) { return first + second; },
                 {.store = "sessions"});
  stream.group_by_key().windowed_by(sliding(10ms)).aggregate(empty, append_unless_bad);
  return builder.build();
}

TEST(Handlers, ASkippedRecordCostsNoOtherResult) {
  Counting cluster(1, 1, {{"processing.exception.handler", "skip"}}, 0, windows_that_fail);
  const auto in = cluster.input<Text, Text>("in");
  in.pipe("a", "1", 1ms);
  in.pipe("a", "0", 10ms);
  EXPECT_THAT((cluster.output<Text, Text>("out").read()),
              ElementsAre(FieldsAre("a", "1", 1, _, _)));
  EXPECT_THAT((cluster.queries().sessions<Text, Text>("sessions").fetch("a")),
              ElementsAre(FieldsAre(_, "1")));
  EXPECT_EQ(cluster.metric(0, "weir_processor_errors_total"), 3);
}

TEST(Handlers, SkippingRaisesNoFalseAlarm) {
  const auto inputs = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in"})(random);
    std::erase_if(records, [](const InputRecord& record) { return !record.key; });
    return records;
  };
  EXPECT_EQ(first_failure({.topology = windows_that_fail,
                           .inputs = inputs,
                           .config = {{"processing.exception.handler", "skip"}}}),
            "");
}

Topology regrouping() {
  StreamsBuilder builder;
  builder.table<Text, Text>("in")
      .map_values([](const Text& value) { return append_unless_bad("", value, value); })
      .group_by(
          [](const Text& /*key*/, const Text& value) { return std::pair(Text("all"), value); })
      .count("counts");
  return builder.build();
}

TEST(Handlers, NoneSkipsAChangeThatARegroupingNeeds) {
  for (const Text& value : {Text("0"), Text(1500, 'x')}) {
    Rig rig(regrouping, dead_letters());
    rig.send("in", "k", value);
    EXPECT_THAT(rig.error(), HasSubstr("no handler can skip a change of a table"));
  }
}

TEST(DamagedState, IsRebuiltWhileTheInstanceRuns) {
  Counting cluster(1, 1, {{"statestore.cache.max.bytes", "0"}});
  cluster.send("a");
  cluster.damage_disk(0);
  cluster.send("a");
  EXPECT_EQ(cluster.counts(0).get("a"), 2);
  EXPECT_EQ(cluster.restored(0), 2);
}

Topology looking_up() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .join(
          builder.global_table<Text, Text>("names"),
          [](const Text& key, const Text& /*value*/) { return key; },
          [](const Text& /*value*/, const Text& name) { return name; })
      .to("out");
  return builder.build();
}

TEST(DamagedState, OfAGlobalStoreIsRebuiltAtTheNextStart) {
  Counting cluster(1, 1, {}, 0, looking_up);
  cluster.input<Text, Text>("names").pipe("a", "Ada");
  cluster.damage_disk(0);
  cluster.send("a");
  cluster.start(0);
  EXPECT_THAT((cluster.output<Text, Text>("out").read()),
              ElementsAre(FieldsAre("a", "Ada", _, _, _)));
}

TEST(Handlers, TheDeadLetterTopicIsNoInput) {
  EXPECT_THAT(message_of<TopologyError>([] {
                Counting(1, 1,
                         with(dead_letters(), {{"errors.dead.letter.queue.topic.name", "in"}}));
              }),
              HasSubstr("is also an input"));
}

TEST(FailedWorker, IsReplacedOnRequestAndLosesNothing) {
  Counting cluster(2, 1,
                   {{"uncaught.exception.handler", "replace_thread"}, {"num.stream.threads", "2"}});
  cluster.throw_exception(0, 3);
  cluster.send_keys(10);
  EXPECT_EQ(cluster.metric(0, "weir_worker_failures_total"), 1);
  EXPECT_THAT(cluster.counts(0).all(), AllOf(SizeIs(10), Each(FieldsAre(_, 1))));
}

TEST(FailedWorker, StopsTheInstanceIfItFailsAlikeEachTime) {
  Rig rig(repeating,
          {{"uncaught.exception.handler", "replace_thread"}, {"task.timeout.ms", "20000"}});
  rig.send("in", "a", number(-1));
  EXPECT_THAT(rig.error(), HasSubstr("it is negative. That did not pass within 20000 ms"));
}

TEST(HungWorker, StopsItsInstanceAndItsTasksMove) {
  Counting cluster(1, 2, {{"max.poll.interval.ms", "60000"}});
  cluster.hang(0, 1h);
  cluster.send("a");
  EXPECT_EQ(cluster.counts(1).get("a"), 1);
  EXPECT_THAT(cluster.metrics(0), IsEmpty());
  EXPECT_EQ(cluster.wall_clock(), 60'000);
}

TEST(HungWorker, IsEvictedOnRequestAndComesBack) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Counting cluster(1, static_cast<int>(1 + (seed % 2)),
                     {{"max.poll.interval.ms", "60000"},
                      {"uncaught.exception.handler", "replace_thread"},
                      {"num.stream.threads", "2"}},
                     seed);
    cluster.hang(0, 1h);
    cluster.without_settling([&] {
      cluster.send("a");
      cluster.advance_wall_clock(2min);
      EXPECT_EQ(cluster.metric(0, "weir_worker_failures_total"), 1);
      EXPECT_EQ(cluster.tasks_on(1), seed % 2);
    });
    cluster.send("a");
    EXPECT_EQ(cluster.counts(cluster.owner_of("in", 0)).get("a"), 2);
  }
}

TEST(HungWorker, ReplacingWorkersHoldsUnderAllFaults) {
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"}) {
    EXPECT_EQ(first_failure({.topology = final_counts,
                             .inputs = nasty_records({"in"}),
                             .config = {{"uncaught.exception.handler", "replace_thread"},
                                        {"max.poll.interval.ms", "5000"},
                                        {"processing.guarantee", guarantee}}}),
              "");
  }
}

TEST(HungWorker, AFrozenProcessHasNone) {
  Counting cluster(1, 1, {{"max.poll.interval.ms", "60000"}});
  cluster.pause(0, FaultPoint::before_commit);
  cluster.send("a");
  cluster.advance_wall_clock(1h);
  cluster.resume(0);
  EXPECT_EQ(cluster.counts(0).get("a"), 1);
}

TEST(HungWorker, DoesNotOutlastTheDeadlineOfAStop) {
  Counting cluster(1, 1, {{"shutdown.timeout.ms", "5000"}});
  cluster.hang(0, 1h);
  cluster.without_settling([&] {
    cluster.send("a");
    cluster.advance_wall_clock(1s);
    cluster.stop(0);
    cluster.advance_wall_clock(10s);
    EXPECT_THAT(cluster.metrics(0), IsEmpty());
  });
}

}  // namespace
}  // namespace weir
