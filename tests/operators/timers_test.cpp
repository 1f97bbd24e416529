#include <gmock/gmock.h>

#include <fmt/format.h>

#include "scripted.hpp"
#include "support/errors.hpp"
#include "support/faults.hpp"
#include "support/share.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Script ticking(Duration interval, TimeDomain domain, Timestamp cancel_at = never) {
  return [=](Context& context) {
    const auto self = std::make_shared<Punctuation>();
    *self = context.schedule(interval, domain, [=, &context](Timestamp now) {
      context.forward("tick", "");
      if (now >= cancel_at) self->cancel();
    });
    return Handle();
  };
}

TEST(Punctuation, OnStreamTimeComesOnceForEachIntervalEntered) {
  Rig rig(scripted(ticking(10ms, TimeDomain::stream_time)));
  for (const Timestamp time : {3, 9, 10, 4, 19, 47, 49, 50}) rig.send("in", "k", "v", time);
  EXPECT_THAT(rig.take(), ElementsAre("tick=@3", "tick=@10", "tick=@47", "tick=@50"));
  rig.advance_stream_time(75);
  EXPECT_THAT(rig.take(), ElementsAre("tick=@75"));
}

TEST(Punctuation, OnStreamTimeIsNeitherRepeatedNorRevivedByACrash) {
  Rig rig(scripted(ticking(10ms, TimeDomain::stream_time, 20)));
  for (const Timestamp time : {12, 13, 20, 35}) {
    rig.send("in", "k", "v", time);
    rig.crash_and_restart();
  }
  EXPECT_THAT(rig.take(), ElementsAre("tick=@12", "tick=@20"));
}

TEST(Punctuation, AVeryFrequentOneIsNoLivelockWhileATimeOutIsWaitedOut) {
  LoneApplication cluster(
      {topology_of(scripted(ticking(1ms, TimeDomain::wall_clock))),
       {{"processing.guarantee", "exactly_once_v2"}, {"session.timeout.ms", "60000"}},
       {{"in", 2}}});
  cluster.start(0);
  cluster.start(1);
  cluster.settle();
  cluster.inject(1, {.kind = faults::Kind::crash});
  cluster.settle();
  EXPECT_GT(cluster.turns(), 600'000);
  EXPECT_THAT(cluster.running_tasks(), SizeIs(2));
}

TEST(Punctuation, OnTheWallClockIsCommittedWithNoInput) {
  Rig rig(scripted(ticking(1s, TimeDomain::wall_clock, 3000)));
  rig.wait(999ms);
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.wait(10s);
  EXPECT_THAT(rig.take(), ElementsAre("tick=@1000", "tick=@2000", "tick=@3000"));
}

// Each record sets its key's timer to its value, or cancels it.
Wiring time_outs(TimeDomain domain) {
  const TimersSpec<Text> spec{"timeouts", domain};
  return scripted(
      [=](Context& context) {
        const Timers<Text> timers = context.timers(
            spec, [&context](const Text& key, Timestamp) { context.forward(key, "due"); });
        return [timers](const Incoming& record) {
          if (record.value.empty()) return timers.cancel(record.key);
          timers.set(record.key, std::stoll(record.value));
          EXPECT_EQ(timers.due(record.key), std::stoll(record.value));
        };
      },
      {spec});
}

TEST(Timers, FireOnceInOrderOfTimeThenKey) {
  Rig rig(time_outs(TimeDomain::stream_time));
  rig.send({{"in", "c", "20", 1},
            {"in", "b", "20", 1},
            {"in", "a", "30", 1},
            {"in", "moved", "5", 1},
            {"in", "moved", "25", 2},
            {"in", "gone", "6", 2},
            {"in", "gone", "", 3},
            {"in", "x", "", 19}});
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.crash_and_restart();
  rig.send("in", "x", "", 25);
  EXPECT_THAT(rig.take(), ElementsAre("b=due@20", "c=due@20", "moved=due@25"));
  rig.crash_and_restart(DiskFate::kept);
  rig.send("in", "past", "7", 8);
  rig.advance_stream_time(100);
  EXPECT_THAT(rig.take(), ElementsAre("past=due@7", "a=due@30"));
}

TEST(Timers, OnTheWallClockFireOnAQuietInputAndAfterAnOutage) {
  Rig rig(time_outs(TimeDomain::wall_clock));
  rig.send({{"in", "a", "500", 900}, {"in", "b", "2000", 900}});
  rig.wait(499ms);
  EXPECT_THAT(rig.take(), IsEmpty());
  rig.wait(1ms);
  EXPECT_THAT(rig.take(), ElementsAre("a=due@500"));
  rig.crash_and_restart();
  EXPECT_THAT(rig.take(), ElementsAre("b=due@2000"));
}

TEST(Timers, VeryManyAreNoLivelock) {
  constexpr int count = 520'000 / share;
  const TimersSpec<Text> spec{"many", TimeDomain::wall_clock};
  const Script script = [spec](Context& context) {
    const auto timers = context.timers(
        spec, [&context](const Text& key, Timestamp) { context.forward(key, "due"); });
    return [timers](const Incoming&) {
      for (int key = 0; key < count; ++key) timers.set(std::to_string(key), 500);
    };
  };
  Rig rig(scripted(script, {spec}));
  rig.send("in", "k", "v", 0);
  rig.wait(1s);
  EXPECT_EQ(rig.take().size(), count);
}

TEST(Timers, TwoThatSetEachOtherForNowAreALivelock) {
  const TimersSpec<Text> spec{"endless", TimeDomain::wall_clock};
  const Script script = [spec](Context& context) {
    const auto timers = std::make_shared<Timers<Text>>();
    *timers = context.timers(spec, [self = timers.get()](const Text& key, Timestamp due) {
      self->set(key == "a" ? "b" : "a", due);
    });
    return [timers](const Incoming&) { timers->set("a", 0); };
  };
  Rig rig(scripted(script, {spec}));
  EXPECT_THAT([&] { rig.send("in", "k", "v", 0); },
              testing::ThrowsMessage<world::Livelock>(testing::HasSubstr("always due")));
}

// Reports a key that is "placed", and gets nothing else within 10 ms.
void report_overdue(const KStream<Text, Text>& orders) {
  const TimersSpec<Text> spec{"deadlines"};
  const Script script = [spec](Context& context) {
    const auto timers = context.timers(
        spec, [&context](const Text& key, Timestamp) { context.forward(key, "overdue"); });
    return [timers](const Incoming& record) {
      record.value == "placed" ? timers.set(record.key, record.timestamp + 10)
                               : timers.cancel(record.key);
    };
  };
  orders.process(supplier(script), {{spec}}).to("out");
}

TEST(Timers, FireBeforeTheRecordThatMakesThemDue) {
  Rig rig([](StreamsBuilder& builder) { report_overdue(builder.stream<Text, Text>("in")); });
  rig.send({{"in", "a", "placed", 0},
            {"in", "a", "paid", 9},
            {"in", "b", "placed", 10},
            {"in", "b", "paid", 20}});
  EXPECT_THAT(rig.take(), ElementsAre("b=overdue@20"));
}

TEST(Timers, FireInOrderOfTimeAcrossProcessorsWhenTimeJumps) {
  const TimersSpec<Text> spec{"payments"};
  const Script pay_late = [spec](Context& context) {
    const auto timers = context.timers(
        spec, [&context](const Text& key, Timestamp) { context.forward(key, "paid"); });
    return [&context, timers](const Incoming& record) {
      context.forward(record.key, record.value);
      if (record.value == "placed") timers.set(record.key, record.timestamp + 50);
    };
  };
  Rig rig([&](StreamsBuilder& builder) {
    report_overdue(builder.stream<Text, Text>("in").process(supplier(pay_late), {{spec}}));
  });
  rig.send({{"in", "a", "placed", 0}, {"in", "b", "placed", 100}});
  rig.advance_stream_time(200);
  EXPECT_THAT(rig.take(), ElementsAre("a=overdue@10", "b=overdue@110"));
}

TEST(Timers, OneThatAlwaysFailsStopsTheApplicationWhateverElseIsCommitted) {
  const TimersSpec<Text> failing{"failing"};
  const TimersSpec<Text> ticks{"ticks", TimeDomain::wall_clock};
  const Script script = [&](Context& context) {
    const auto doomed =
        context.timers(failing, [](const Text&, Timestamp) { throw RetryableError("down"); });
    const auto again = std::make_shared<Timers<Text>>();
    *again = context.timers(
        ticks, [again](const Text& key, Timestamp due) { again->set(key, due + 1000); });
    return [doomed, again](const Incoming& record) {
      doomed.set(record.key, 5);
      again->set(record.key, 1000);
    };
  };
  for (const bool by_advance : {false, true}) {
    Rig rig(scripted(script, {failing, ticks}), {{"task.timeout.ms", "10000"}});
    rig.send("in", "k", "v", 1);
    by_advance ? rig.advance_stream_time(9) : rig.send("in", "k", "v", 9);
    EXPECT_THAT(rig.error(), HasSubstr("did not pass within 10000 ms"));
  }
}

TEST(Timers, OvertakeNothingThatACacheHolds) {
  Rig rig(
      [](StreamsBuilder& builder) {
        report_overdue(builder.table<Text, Text>("in", {}, {"orders"}).to_stream());
      },
      {{"statestore.cache.max.bytes", "100000"}});
  rig.send("in", "a", "placed", 0);
  rig.send({{"in", "a", "paid", 5}, {"in", "b", "paid", 50}});
  EXPECT_THAT(rig.take(), IsEmpty());
}

TEST(Timers, AnAdvanceReachesThemBehindWhatIsInARepartition) {
  const TopologyFactory topology = topology_of([](StreamsBuilder& builder) {
    report_overdue(
        builder.stream<Text, Text>("in").repartition().merge(builder.stream<Text, Text>("other")));
  });
  LoneApplication cluster({topology, exactly_once()});
  for (const InputRecord& record :
       {InputRecord{"in", "a", "placed", 0}, {"in", "b", "placed", 1}, {"in", "a", "paid", 5}})
    cluster.produce(record);
  cluster.advance_stream_time(100);
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(table_in(cluster, "out"), ElementsAre(Pair("b", "overdue")));
}

TEST(Timers, OneThatWouldFireForEverIsRefused) {
  const TimersSpec<Text> spec{"again"};
  const Script script = [&](Context& context) {
    const auto timers = std::make_shared<Timers<Text>>();
    *timers =
        context.timers(spec, [timers](const Text& key, Timestamp due) { timers->set(key, due); });
    return [timers](const Incoming& record) { timers->set(record.key, 0); };
  };
  EXPECT_THAT(error_with(script, {spec}), HasSubstr("would fire for ever"));
}

const TimersSpec<Text> reminders{"reminders"};

struct Remind : ValueProcessor<Text, Text> {
  void init(Context& context) override {
    timers = context.timers(reminders,
                            [&context](const Text&, Timestamp) { context.forward("hello?"); });
    context.schedule(1s, TimeDomain::wall_clock,
                     [&context](Timestamp) { context.forward("no key"); });
  }
  void process(const Record& record, Context& /*context*/) override {
    timers.set(record.key, record.timestamp + 5);
  }
  Timers<Text> timers;
};

TEST(Timers, GiveAValueProcessorTheirKeyWhichAPunctuationCannot) {
  Rig rig([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .process_values([] { return Remind(); }, {{reminders}})
        .to("out");
  });
  rig.send({{"in", "a", "", 1}, {"in", "b", "", 6}});
  EXPECT_THAT(rig.take(), ElementsAre("a=hello?@6"));
  rig.wait(1s);
  EXPECT_THAT(rig.error(), HasSubstr("a ValueProcessor can forward only for a record"));
}

TEST(Timers, FireBeforeAnAdvanceClosesTheWindowsBehindThem) {
  const TimersSpec<Text> spec{"t"};
  Rig rig(
      [&](StreamsBuilder& builder) {
        const Script script = [spec](Context& context) {
          const auto timers = context.timers(
              spec, [&context](const Text&, Timestamp) { context.forward("all", "x"); });
          return [timers](const Incoming& record) { timers.set(record.key, 8); };
        };
        builder.stream<Text, Text>("in")
            .process(supplier(script), {{spec}})
            .group_by_key()
            .windowed_by(tumbling(10ms).emit(EmitStrategy::on_close))
            .reduce(std::plus<>())
            .to_stream()
            .select_key([](const Windowed<Text>& key, const Text&) { return key.key; })
            .to("out");
      },
      {}, {{"in", 2}});
  rig.send({{"in", "a", "", 1, 0}, {"in", "b", "", 1, 1}});
  rig.advance_stream_time(50);
  EXPECT_THAT(rig.take(), ElementsAre("all=xx@8"));
}

}  // namespace
}  // namespace weir
