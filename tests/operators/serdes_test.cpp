#include <gmock/gmock.h>

#include <set>

#include "support/bytes.hpp"
#include "support/errors.hpp"
#include "support/faults.hpp"
#include "weir/schema_registry.hpp"
#include "weir/test_driver.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

// Notes each place that it is used in.
Serde<Text> noting(const std::shared_ptr<std::set<Text>>& places) {
  const auto note = [places](const char* verb, const SerdeContext& context) {
    places->insert(verb + Text(context.is_key ? " key " : " value ") + Text(context.topic));
  };
  return {[note](const Text& value, Bytes& out, const SerdeContext& context) {
            note("write", context);
            out += value;
          },
          [note](BytesView bytes, const SerdeContext& context) {
            note("read", context);
            return Text(bytes);
          }};
}

Text last(const Text& /*so_far*/, const Text& value) { return value; }

TEST(SerdeContext, NamesTheTopicOfEachUse) {
  const auto places = std::make_shared<std::set<Text>>();
  Rig rig([&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in", {noting(places), noting(places)})
        .repartition({.name = "moved"})
        .group_by_key()
        .windowed_by(tumbling(10ms))
        .reduce(last, "rows")
        .to_stream()
        .to("out");
  });
  rig.send({{"in", "k", "a", 1}, {"in", "k", "b", 2}});
  EXPECT_THAT(*places, UnorderedElementsAre(
                           "read key in", "read value in", "write key app-moved-repartition",
                           "write value app-moved-repartition", "read key app-moved-repartition",
                           "read value app-moved-repartition", "write key app-rows-changelog",
                           "write value app-rows-changelog", "read key app-rows-changelog",
                           "read value app-rows-changelog", "write key out", "write value out"));
}

TEST(SerdeContext, EveryJoinTellsItsSerdesATopic) {
  const auto places = std::make_shared<std::set<Text>>();
  Rig rig([&](StreamsBuilder& builder) {
    const Consumed<Text, Text> with{noting(places), noting(places)};
    const auto stream = builder.stream<Text, Text>("in", with);
    const auto table = builder.table<Text, Text>("rows", with, {.history = 10ms});
    const auto same = [](const Text& value) { return value; };
    const auto first = [](const MaybeText& left, const MaybeText&) { return left.value_or(""); };
    stream.outer_join(builder.stream<Text, Text>("other", with), first, {1ms});
    stream.join(table, first, {.grace = 1ms});
    stream.join(builder.global_table<Text, Text>("global", with), same, first);
    table.join(table, same, first);
    table
        .group_by([](const Text& value) { return std::pair(value, value); },
                  {noting(places), noting(places)})
        .count();
  });
  for (const char* topic : {"global", "rows", "other", "in"}) rig.send(topic, "k", "k", 1);
  rig.send({{"in", "lone", "k", 2}, {"in", "k", "k", 9}});
  EXPECT_THAT(*places, AllOf(SizeIs(Gt(20)), Each(Not(EndsWith(" ")))));
}

TEST(SerdeContext, HeadersAreReadAndSet) {
  const Serde<Text> tagged(
      [](const Text& value, Bytes& out, const SerdeContext& context) {
        context.set_header("unit", "mm");
        out += value;
      },
      [](BytesView bytes, const SerdeContext& context) {
        return Text(bytes) + context.headers.front().value.value_or("");
      });
  Rig rig([&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in", {.value_serde = tagged}).to("out");
  });
  rig.checks().waive_serde = {"out"};
  rig.send({{"in", "k", "3", 1, {}, {{"unit", "cm"}, {"trace", "t"}}}});
  EXPECT_THAT(records_in(rig.cluster(), "out"),
              ElementsAre(Record{"k", "3cm", 1, {{"trace", "t"}, {"unit", "mm"}}}));
}

// Fails on the value "b" for as long as `failures` lasts.
Serde<Text> flaky(const std::shared_ptr<int>& failures, bool on_reading) {
  const auto maybe_fail = [failures](bool applies, BytesView value) {
    if (!applies || !value.ends_with('b') || *failures == 0) return;
    --*failures;
    throw RetryableError("the registry is away");
  };
  return {[=](const Text& value, Bytes& out) {
            maybe_fail(!on_reading, value);
            out += value;
          },
          [=](BytesView bytes) {
            maybe_fail(on_reading, bytes);
            return Text(bytes);
          }};
}

Wiring concatenation(const Serde<Text>& reading, const Serde<Text>& writing) {
  return [=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in", {.value_serde = reading})
        .group_by_key()
        .reduce(std::plus<>(), {.value_serde = default_serde<Text>()})
        .to_stream()
        .to("out", {.value_serde = writing});
  };
}

TEST(PassingFailures, ARecordThatCannotBeReadYetIsTriedAgainAndUndoesNothing) {
  const auto failures = std::make_shared<int>(5);
  Rig rig(concatenation(flaky(failures, true), default_serde<Text>()),
          {{"processing.guarantee", "at_least_once"}});
  rig.send({{"in", "k", "a", 1}, {"in", "k", "b", 2}, {"in", "k", "c", 3}});
  EXPECT_THAT(rig.take(), ElementsAre("k=a@1", "k=ab@2", "k=abc@3"));
  EXPECT_EQ(*failures, 0);
}

TEST(PassingFailures, ARecordThatIsHalfDoneCountsOnce) {
  for (const char* cache : {"0", "100000"}) {
    const auto failures = std::make_shared<int>(5);
    Rig rig(concatenation({}, flaky(failures, false)), {{"statestore.cache.max.bytes", cache}});
    rig.send({{"in", "k", "a", 1}, {"in", "k", "b", 2}});
    EXPECT_THAT(table_in(rig.cluster(), "out"), ElementsAre(Pair("k", "ab")));
    EXPECT_EQ(*failures, 0);
  }
}

TEST(PassingFailures, TasksWaitForAGlobalTableThatMeetsThemAtTheStart) {
  const auto failures = std::make_shared<int>(3);
  Rig rig([&](StreamsBuilder& builder) {
    const auto rows =
        builder.global_table<Text, Text>("rows", {.value_serde = flaky(failures, true)});
    builder.stream<Text, Text>("in").join(rows, std::identity(), std::plus<>()).to("out");
  });
  rig.cluster().stop(0);
  rig.send({{"rows", "x", "b"}, {"rows", "y", "c"}, {"in", "k", "x", 1}, {"in", "k", "y", 2}});
  rig.cluster().start(0);
  rig.cluster().settle();
  EXPECT_THAT(rig.take(), ElementsAre("k=xb@1", "k=yc@2"));
}

TEST(PassingFailures, OneThatDoesNotPassStopsTheApplication) {
  for (const bool on_reading : {true, false}) {
    const Serde<Text> broken = flaky(std::make_shared<int>(1'000'000), on_reading);
    Rig rig(concatenation(broken, broken), {{"task.timeout.ms", "20000"}});
    rig.send("in", "k", "b");
    EXPECT_THAT(rig.error(),
                AllOf(HasSubstr("offset 0 of topic 'in'"), HasSubstr("the registry is away"),
                      HasSubstr("did not pass within 20000 ms")));
    EXPECT_GE(rig.cluster().now(), 20'000);
  }
}

TEST(PassingFailures, ABacklogGetsThroughFrequentOnes) {
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"}) {
    Rig rig(
        [](StreamsBuilder& builder) {
          const auto limited = [calls = std::make_shared<int>()](const Text& value) {
            if (++*calls % 50 == 0) throw RetryableError("too many requests");
            return value;
          };
          builder.stream<Text, Text>("in").map_values(limited).to("out");
        },
        {{"processing.guarantee", guarantee}});
    std::vector<InputRecord> backlog(300, {"in", "k", "v", 1});
    for (std::size_t i = 0; i < backlog.size(); ++i) backlog[i].key = std::to_string(i);
    rig.send(backlog);
    EXPECT_THAT(table_in(rig.cluster(), "out"), SizeIs(300));
    EXPECT_THAT(rig.take(), SizeIs(Lt(1000)));
  }
}

// Fails each second call, if `on` says so.
Serde<Text> stuttering(const std::shared_ptr<bool>& on) {
  return {[](const Text& value, Bytes& out) { out += value; },
          [on, calls = std::make_shared<int>()](BytesView bytes) {
            if (*on && ++*calls % 2 == 1) throw RetryableError("the registry is away");
            return Text(bytes);
          }};
}

TEST(PassingFailures, WithNoRecordInHandTheyAreRetriedAndDoNotAddUp) {
  const auto on = std::make_shared<bool>();
  Rig rig(
      [&](StreamsBuilder& builder) {
        builder.stream<Text, Text>("in")
            .group_by_key()
            .windowed_by(tumbling(10ms).emit(EmitStrategy::on_close))
            .reduce(last, {.value_serde = stuttering(on)})
            .to_stream()
            .to("out");
      },
      {{"task.timeout.ms", "20000"}});
  for (Timestamp time = 0; time < 50; time += 10) {
    rig.send("in", "k", "v", time);
    *on = true;
    rig.advance_stream_time(time + 10);
    *on = false;
    rig.wait(10s);
  }
  EXPECT_THAT(rig.take(), SizeIs(5));
}

TEST(PassingFailures, RaiseNoAlarmWhenTheCheckersMeetThem) {
  Rig rig([](StreamsBuilder& builder) {
    const Consumed<Text, Text> with{.value_serde = stuttering(std::make_shared<bool>(true))};
    builder.global_table<Text, Text>("rows", with);
    builder.stream<Text, Text>("in", with).to("out");
  });
  rig.send("rows", "k", "v");
  rig.send(std::vector<InputRecord>(20, {"in", "k", "v", 1}));
  EXPECT_THAT(rig.take(), SizeIs(20));
}

TEST(PassingFailures, HoldUnderFaults) {
  const TopologyFactory topology = [] {
    // Each new process fails its first three tries of each kind.
    const auto failing = [](bool reading) {
      return Serde<Text>(
          [left = std::make_shared<int>(reading ? 0 : 3)](const Text& value, Bytes& out) {
            if (value.ends_with('1') && (*left)-- > 0) throw RetryableError("not yet");
            out += value;
          },
          [left = std::make_shared<int>(reading ? 3 : 0)](BytesView bytes) {
            if (bytes == "2" && (*left)-- > 0) throw RetryableError("not yet");
            return Text(bytes);
          });
    };
    return topology_of(concatenation(failing(true), failing(false)))();
  };
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"})
    EXPECT_EQ(
        first_failure({topology, nasty_records({"in"}), {{"processing.guarantee", guarantee}}}),
        "");
}

SchemaLookup<Text> lookup(std::optional<std::vector<std::int32_t>> indexes = {}) {
  return {.id_for_writing = [](const SerdeContext& context) { return context.is_key ? 1 : 258; },
          .message_indexes = std::move(indexes)};
}

TEST(Views, PassThroughAStreamAndIntoAnAggregation) {
  Rig rig([](StreamsBuilder& builder) {
    const auto tails = builder.stream<Text, std::string_view>("in").map_values(
        [](std::string_view value) { return value.substr(1); });
    tails.to("tails");
    tails.repartition()
        .group_by_key()
        .aggregate(
            [] { return Text(); },
            [](const Text&, std::string_view tail, const Text& all) { return all + Text(tail); },
            "all")
        .to_stream()
        .to("out");
  });
  rig.send({{"in", "k", "-one", 0}, {"in", "k", "-", 0}, {"in", "k", "-two", 0}});
  EXPECT_THAT(rig.take("tails"), ElementsAre("k=one@0", "k=@0", "k=two@0"));
  EXPECT_THAT(rig.take(), ElementsAre("k=one@0", "k=one@0", "k=onetwo@0"));
}

TEST(Views, AreReadByATestAsStrings) {
  StreamsBuilder builder;
  builder.stream<Text, std::string_view>("in").to("out");
  const TopologyTestDriver driver(builder.build());
  driver.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT((driver.output<Text, Text>("out").read()), ElementsAre(FieldsAre("k", "v", _, _, _)));
  EXPECT_THAT(message_of<TopologyError>([&] { driver.output<Text, std::string_view>("out"); }),
              HasSubstr("a test's result cannot hold a std::string_view"));
}

TEST(Views, AreRefusedInAStore) {
  using View = std::string_view;
  EXPECT_THAT(refusal([](StreamsBuilder& builder) {
                builder.table<Text, View>("in", {}, {.store = "rows"});
              }),
              HasSubstr("store 'rows' cannot hold a std::string_view"));
  const Serde<View> own([](const View& view, Bytes& out) { out += view; },
                        [](BytesView bytes) { return bytes; });
  EXPECT_THAT(refusal([&](StreamsBuilder& builder) {
                builder.table<Text, View>("in", {.value_serde = own}, {.store = "rows"});
              }),
              HasSubstr("store 'rows' cannot hold a std::string_view"));
  EXPECT_THAT(refusal([](StreamsBuilder& builder) {
                builder.stream<View, Text>("in").group_by_key().windowed_by(tumbling(1s)).count();
              }),
              HasSubstr("a window's key cannot hold a std::string_view"));
}

TEST(InPlaceSerde, DecodesIntoTheValueBeforeUnlessThatWasNull) {
  const auto before = std::make_shared<std::vector<Text>>();
  const auto serde = Serde<Text>::in_place([](const Text& value, Bytes& out) { out += value; },
                                           [before](BytesView bytes, Text& into) {
                                             before->push_back(into);
                                             into = bytes;
                                           });
  EXPECT_EQ(serde.deserialize("alone"), "alone");
  Rig rig([&](StreamsBuilder& builder) {
    builder.stream<Text, MaybeText>("in", {.value_serde = serde})
        .to("out", {.value_serde = default_serde<Text>()});
  });
  rig.send({{"in", "k", "a", 0}, {"in", "k", "b", 0}, {"in", "k", {}, 0}, {"in", "k", "c", 0}});
  EXPECT_THAT(*before, ElementsAre("", "", "a", ""));
  EXPECT_THAT(rig.take(), ElementsAre("k=a@0", "k=b@0", _, "k=c@0"));
}

TEST(SchemaRegistry, FramesThePayload) {
  const auto framed = [](std::optional<std::vector<std::int32_t>> indexes) {
    const Serde<Text> serde =
        schema_registry_serde(default_serde<Text>(), lookup(std::move(indexes)));
    EXPECT_EQ(serde.deserialize(serde.serialize("x")), "x");
    return serde.serialize("x");
  };
  EXPECT_EQ(framed({}), hex("0000000102") + "x");
  EXPECT_EQ(framed(std::vector{0}), hex("000000010200") + "x");
  EXPECT_EQ(framed(std::vector{1, 0}), hex("0000000102040200") + "x");
  EXPECT_EQ(framed(std::vector{64}), hex("0000000102028001") + "x");
}

TEST(SchemaRegistry, ReadsEachIdWithItsOwnSerde) {
  SchemaLookup<Text> by_id = lookup();
  by_id.reader_for = [](std::int32_t id, const SerdeContext&) {
    return Serde<Text>([](const Text&, Bytes&) {},
                       [id](BytesView bytes) { return std::to_string(id) + Text(bytes); });
  };
  EXPECT_EQ(schema_registry_serde(default_serde<Text>(), by_id).deserialize(hex("000000000778")),
            "7x");
}

TEST(SchemaRegistry, RefusesBytesWithNoFrame) {
  const Serde<Text> serde = schema_registry_serde(default_serde<Text>(), lookup(std::vector{0}));
  for (const char* bytes : {"", "00000001", "010000000100", "0000000001", "000000000101",
                            "000000000104", "0000000001ffffffffff"})
    EXPECT_THROW(serde.deserialize(hex(bytes)), SerdeError) << bytes;
}

}  // namespace
}  // namespace weir
