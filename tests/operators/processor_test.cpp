#include <gmock/gmock.h>

#include <fmt/format.h>

#include "scripted.hpp"
#include "support/errors.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Inputs records_with_no_nulls() {
  return [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"in"})(random);
    std::erase_if(records, [](const InputRecord& record) { return !record.key || !record.value; });
    return records;
  };
}

const KeyValueStoreSpec<Text, Text> row_store{.name = "rows"};

// One object for all tasks, or a processor of other types, does not compile.
template <class F>
concept CanProcess = ProcessorSupplier<F, Text, Text>;
struct OfNumbers : Processor<Text, int> {
  void process(const Record& /*record*/, Context& /*context*/) override {}
};
static_assert(CanProcess<Scripted (*)()>);
static_assert(!CanProcess<Scripted& (*)()> && !CanProcess<std::shared_ptr<Scripted> (*)()> &&
              !CanProcess<Scripted> && !CanProcess<OfNumbers (*)()>);

TEST(Processors, SeeWhereARecordCameFromAndChooseWhatItBecomes) {
  Rig rig(scripted([](Context& context) {
            return [&context](const Incoming& record) {
              context.forward(
                  record.key,
                  fmt::format("{} {} {} {} {} {}", record.topic, record.partition, record.offset,
                              context.task_id(), context.application_id(), context.stream_time()));
              const Headers headers{{"was", record.headers.front().name}};
              context.forward("new", record.value, {.timestamp = 99, .headers = headers});
            };
          }),
          {}, {{"in", 2}});
  rig.send({{"in", "k", "v", 5, 1, {{"h", "x"}}}});
  EXPECT_THAT(records_in(rig.cluster(), "out"),
              ElementsAre(Record{"k", "in 1 0 0_1 app 5", 5, {{"h", "x"}}},
                          Record{"new", "v", 99, {{"was", "h"}}}));
}

struct Shout : ValueProcessor<MaybeText, MaybeText, Text> {
  void process(const Record& record, Context& context) override {
    context.forward(record.value.value_or("nothing") + "!");
  }
};

TEST(Processors, OnlyOneThatMayChangeTheKeyCausesARepartition) {
  const Wiring values = [](StreamsBuilder& builder) {
    const auto shouted = builder.stream<Text, Text>("in").process_values([] { return Shout(); });
    shouted.to("out");
    shouted.group_by_key().count();
  };
  const Wiring records = [](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").process(supplier({})).group_by_key().count();
  };
  EXPECT_THAT(topology_of(values)().describe(),
              AllOf(HasSubstr("KSTREAM-PROCESSVALUES-0000000001"), Not(HasSubstr("repartition"))));
  EXPECT_THAT(topology_of(records)().describe(),
              AllOf(HasSubstr("KSTREAM-PROCESSOR-0000000001"), HasSubstr("repartition")));
  Rig rig(values);
  rig.send({{"in", "k", "hey", 1}, {"in", {}, {}, 2}});
  EXPECT_THAT(rig.take(), ElementsAre("k=hey!@1", "null=nothing!@2"));
}

Topology writer_and_reader() {
  Topology topology;
  const auto writes = topology.add_source<Text, Text>("writes", {"w"});
  const auto questions = topology.add_source<Text, Text>("questions", {"q"});
  topology.add_processor("writer", supplier([](Context& context) {
                           return [store = context.store(row_store)](const Incoming& record) {
                             store.put(record.key, record.value);
                           };
                         }),
                         {writes}, {row_store});
  const auto reader = topology.add_processor(
      "reader", supplier([](Context& context) {
        return [&context, store = context.store(row_store)](const Incoming& record) {
          const MaybeText found = store.get(record.key);
          context.forward(record.key, found.value_or("?"), {.child = found ? "hits" : "misses"});
        };
      }),
      {questions}, {row_store});
  topology.add_sink("hits", "out", {reader});
  topology.add_sink("misses", "missed", {reader});
  return topology;
}

TEST(Topologies, ProcessorsThatShareAStoreShareATask) {
  Rig rig(writer_and_reader);
  rig.send("w", "a", "1", 1);
  rig.crash_and_restart();
  rig.send({{"q", "a", "", 2}, {"q", "b", "", 3}});
  EXPECT_THAT(rig.take(), ElementsAre("a=1@2"));
  EXPECT_THAT(rig.take("missed"), ElementsAre("b=?@3"));
  EXPECT_EQ(writer_and_reader().describe(),
            "Topologies:\n"
            "   Sub-topology: 0\n"
            "    Source: questions (topics: [q])\n"
            "      --> reader\n"
            "    Processor: reader (stores: [rows])\n"
            "      --> hits, misses\n"
            "      <-- questions\n"
            "    Source: writes (topics: [w])\n"
            "      --> writer\n"
            "    Sink: hits (topic: out)\n"
            "      <-- reader\n"
            "    Sink: misses (topic: missed)\n"
            "      <-- reader\n"
            "    Processor: writer (stores: [rows])\n"
            "      --> none\n"
            "      <-- writes\n\n");
}

TEST(Topologies, AMistakeLeavesThemAsTheyWere) {
  Topology topology;
  EXPECT_THAT(message_of<TopologyError>([&] { topology.describe(); }), HasSubstr("is empty"));
  const auto in = topology.add_source<Text, Text>("in", {"in"});
  const Topology copy = topology;
  const auto refused = [&](const std::function<void()>& add) {
    Text message = message_of<TopologyError>(add);
    EXPECT_EQ(topology.describe(), copy.describe());
    return message;
  };
  const auto stranger = Topology().add_source<Text, int>("in", {"in"});
  EXPECT_THAT(refused([&] { topology.add_sink("out", "out", {stranger}); }),
              HasSubstr("another topology"));
  EXPECT_THAT(refused([&] { topology.add_processor("in", supplier({}), {in}, {row_store}); }),
              HasSubstr("two nodes are named 'in'"));
  EXPECT_THAT(refused([&] { topology.add_processor("p", supplier({}), {}); }),
              HasSubstr("needs a parent"));
  EXPECT_THAT(refused([&] { topology.add_source<Text, Text>("again", {"in"}); }),
              HasSubstr("read by another"));
  topology.add_processor("p", supplier({}), {in}, {KeyValueStoreSpec<int, int>{"rows"}});
  EXPECT_THAT(copy.describe(), Not(HasSubstr("rows")));
}

TEST(Topologies, SpecsOfOneStoreMustAgree) {
  const auto beside_rows = [](const AnyStoreSpec& first, const AnyStoreSpec& second) {
    return refusal([&](StreamsBuilder& builder) {
      builder.stream<Text, Text>("in")
          .process(supplier({}), {{first}})
          .process(supplier({}), {{second}});
    });
  };
  EXPECT_THAT(beside_rows(row_store, KeyValueStoreSpec<Text, int>{"rows"}),
              HasSubstr("other types"));
  EXPECT_THAT(beside_rows(row_store, VersionedStoreSpec<Text, Text>{"rows"}),
              HasSubstr("another kind"));
  EXPECT_THAT(
      beside_rows(row_store, KeyValueStoreSpec<Text, Text>{.name = "rows", .logged = false}),
      HasSubstr("describe store 'rows' differently"));
  EXPECT_THAT(beside_rows(TimersSpec<Text>{"t"}, TimersSpec<Text>{"t"}),
              HasSubstr("one processor only"));
  EXPECT_THAT(beside_rows(row_store, WindowedStoreSpec<Text, Text>{"w", 10ms, 9ms}),
              HasSubstr("a retention of"));
  EXPECT_THAT(beside_rows(row_store, SessionStoreSpec<Text, Text>{"s"}),
              HasSubstr("a retention of"));
}

TEST(Processors, MistakesNameTheNodeAndTheFix) {
  EXPECT_THAT(
      error_with([](Context& context) { return context.store(row_store), Handle(); }),
      AllOf(HasSubstr("node 'p' failed in task 0_0"), HasSubstr("not connected to store 'rows'")));
  EXPECT_THAT(error_with([](Context& context) { return context.forward("k", "v"), Handle(); }),
              HasSubstr("cannot forward in init()"));
  EXPECT_THAT(error_with([](Context&) { return Handle(); }, {TimersSpec<Text>{"t"}}),
              HasSubstr("the timers 't' would never fire"));
  const auto on_record = [](const std::function<void(Context&)>& act) {
    return error_with(
        [=](Context& context) { return [=, &context](const Incoming&) { act(context); }; });
  };
  EXPECT_THAT(on_record([](Context& c) { c.schedule(1ms, TimeDomain::wall_clock, {}); }),
              HasSubstr("only in init()"));
  EXPECT_THAT(on_record([](Context& c) { c.forward("k", "v", {.child = "x"}); }),
              HasSubstr("no child named 'x'"));
  EXPECT_THAT(on_record([](Context& c) { c.forward("k", "v", {.timestamp = -1}); }),
              HasSubstr("timestamp -1"));
  EXPECT_THAT(on_record([](Context&) { KeyValueStore<Text, Text>().get("k"); }),
              HasSubstr("before they were taken"));
}

TEST(Processors, CanAskForACommit) {
  Rig rig(scripted([](Context& context) {
            return [&context](const Incoming& record) {
              context.forward(record.key, record.value);
              if (record.value == "now") context.commit();
            };
          }),
          {{"commit.interval.ms", "5000"}});
  rig.cluster().produce({"in", "k", "later", 1});
  rig.cluster().advance(1ms);
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.cluster().produce({"in", "k", "now", 2});
  rig.cluster().advance(1ms);
  EXPECT_THAT(rig.take(), ElementsAre("k=later@1", "k=now@2"));
}

TEST(Processors, KeepTheirStreamTimeAndWhatInitRewritesThroughACrash) {
  Rig rig(scripted(
      [](Context& context) {
        const auto store = context.store(row_store);
        for (const auto& [key, value] : store.all()) store.put(key, value);
        return [&context, store](const Incoming& record) {
          store.put(record.key, record.value);
          context.forward(record.key, std::to_string(context.stream_time()));
        };
      },
      {row_store}));
  rig.send("in", "a", "v", 7);
  rig.crash_and_restart();
  rig.send("in", "b", "v", 2);
  rig.advance_stream_time(20);
  rig.crash_and_restart();
  rig.send("in", "c", "v", 3);
  EXPECT_THAT(rig.take(), ElementsAre("a=7@7", "b=7@2", "c=20@3"));
}

// Uses every way of being called, and every way of looking outside.
Wiring busy() {
  const TimersSpec<Text> by_stream{"by-stream"};
  const TimersSpec<Text> by_wall{"by-wall", TimeDomain::wall_clock};
  const KeyValueStoreSpec<Text, Text> global{"global"};
  const KeyValueStoreSpec<Text, Text> held{.name = "held", .persistent = false};
  const Script script = [=](Context& context) {
    const auto store = context.store(held);
    if (!store.get("first")) store.put("first", "start");
    const auto flush = [&context, store](const Text& key, Timestamp) {
      context.forward(key, store.get(key).value_or("flushed"));
      store.erase(key);
    };
    const auto report = [=, &context](Timestamp) {
      for (const auto& [key, value] : context.store(global).all()) context.forward(key, value);
    };
    context.schedule(7ms, TimeDomain::stream_time, report);
    context.schedule(2s, TimeDomain::wall_clock, report);
    return [&context, store, soon = context.timers(by_stream, flush),
            later = context.timers(by_wall, flush)](const Incoming& record) {
      store.put(record.key, store.get(record.key).value_or("") + record.value);
      soon.set(record.key, record.timestamp + 9);
      later.set(record.key, context.wall_clock() + 60);
    };
  };
  return [=](StreamsBuilder& builder) {
    builder.add_global_store(global, "rates", supplier([=](Context& context) {
                               return [store = context.store(global)](const Incoming& record) {
                                 store.put(record.value, record.key);
                               };
                             }));
    builder.stream<Text, Text>("in")
        .group_by_key()
        .reduce([](const Text&, const Text& value) { return value; })
        .to_stream()
        .process(supplier(script), {{held, by_stream, by_wall}})
        .group_by_key()
        .windowed_by(tumbling(20ms))
        .count()
        .suppress(until_window_closes())
        .to_stream()
        .to("out");
  };
}

TEST(Processors, HoldUnderFaults) {
  const Inputs inputs = [](Random& random) {
    std::vector<InputRecord> records = records_with_no_nulls()(random);
    for (InputRecord& record : records) record.topic = random.one_in(4) ? "rates" : "in";
    return records;
  };
  for (const char* guarantee : {"exactly_once_v2", "at_least_once"})
    EXPECT_EQ(first_failure({.topology = topology_of(busy()),
                             .inputs = inputs,
                             .config = {{"processing.guarantee", guarantee}},
                             // Each task has the key "first".
                             .checks = {.waive_key_ownership = {"held"}}}),
              "");
}

TEST(Processors, StateThatNoChangelogCoversIsFoundOut) {
  const Script in_a_member = [](Context& context) {
    return [&context, seen = Text()](const Incoming& record) mutable {
      context.forward(record.key, seen += record.value);
    };
  };
  const KeyValueStoreSpec<Text, Text> unlogged{.name = "seen", .logged = false};
  const Script in_an_unlogged_store = [&](Context& context) {
    return [&context, store = context.store(unlogged)](const Incoming& record) {
      context.forward(record.key, store.get(record.key).value_or("new"));
      store.put(record.key, record.value);
    };
  };
  for (const Wiring& build : {scripted(in_a_member), scripted(in_an_unlogged_store, {unlogged})})
    EXPECT_THAT(first_failure({topology_of(build), records_with_no_nulls()}),
                StartsWith("exactly_once"));
}

TEST(GlobalStores, AreFilledByTheirProcessorAlsoWhenRebuiltAndOnlyReadByOthers) {
  const Script invert = [](Context& context) {
    return [store = context.store(row_store)](const Incoming& record) {
      store.put(record.value, record.key);
    };
  };
  const Script look_up = [](Context& context) {
    return [&context, store = context.store(row_store)](const Incoming& record) {
      if (record.value == "write") store.put("k", "v");
      context.forward(record.key, store.get(record.key).value_or("?"));
    };
  };
  Rig rig(
      [&] {
        Topology topology;
        topology.add_global_store(row_store, "codes", supplier(invert), {.name = "invert"});
        const auto in = topology.add_source<Text, Text>("in", {"in"});
        topology.add_sink("out", "out",
                          {topology.add_processor("lookup", supplier(look_up), {in})});
        return topology;
      },
      {}, {{"codes", 2}});
  rig.send({{"codes", "one", "1", 0, 0}, {"codes", "two", "2", 0, 1}});
  rig.send("in", "1", "", 1);
  rig.crash_and_restart();
  rig.send({{"in", "2", "", 2}, {"in", "two", "", 3}});
  EXPECT_THAT(rig.take(), ElementsAre("1=one@1", "2=two@2", "two=?@3"));
  rig.send("in", "k", "write");
  EXPECT_THAT(rig.error(), HasSubstr("store 'rows' is global"));
}

TEST(Processors, CanReadATablesStoreWithWhatItsCacheHolds) {
  const WindowedStoreSpec<Text, Text> windows{"windows"};
  const Script list = [&](Context& context) {
    return [&context, table = context.store(row_store),
            by_window = context.store(windows)](const Incoming& record) {
      if (record.value == "write") table.put("k", "v");
      Text all;
      for (const auto& [key, value] : table.all()) all += key + value;
      for (const auto& [key, value] : by_window.fetch_all())
        all += fmt::format(" {}{}{}", key.key, key.window.end, value);
      context.forward("all", all);
    };
  };
  Rig rig(
      [&](StreamsBuilder& builder) {
        const auto in = builder.stream<Text, Text>("in");
        in.to_table({.store = "rows"});

        in.with_null_values()
            .filter([](const MaybeText& value) { return value.has_value(); })
            .group_by_key()
            .windowed_by(tumbling(10ms))
            .aggregate([] { return Text(); },
                       [](const Text&, const MaybeText& value, const Text& all) {
                         return all + value.value_or("");
                       },
                       "windows");
        builder.stream<Text, Text>("q").process(supplier(list), {{row_store, windows}}).to("out");
      },
      {{"statestore.cache.max.bytes", "100000"}, {"commit.interval.ms", "5000"}});
  rig.send({{"in", "a", "1", 1}, {"in", "b", "2", 1}});
  for (const InputRecord& record :
       {InputRecord{"in", "a", {}, 2}, {"in", "c", "3", 2}, {"q", "", "", 3}}) {
    rig.cluster().produce(record);
    rig.cluster().advance(1ms);
  }
  rig.cluster().settle();
  EXPECT_THAT(rig.take(), ElementsAre("all=b2c3 a101 b102 c103@3"));
  rig.send("q", "k", "write");
  EXPECT_THAT(rig.error(), HasSubstr("belongs to a table"));
}

}  // namespace
}  // namespace weir
