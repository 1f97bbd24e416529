// User code that reads the system's clocks or draws its random numbers.
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <random>
#include <set>
#include <thread>
#include <weir/clients.hpp>
#include <weir/loop_driver.hpp>

#include "cluster/driver.hpp"
#include "testdriver/callbacks.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using std::chrono::steady_clock;
using std::chrono::system_clock;

template <class Clock>
Text nanos() {
  return std::to_string(Clock::now().time_since_epoch().count());
}

Text fresh_id() { return std::to_string(std::random_device()()); }

Text id_from_static() {
  static thread_local std::mt19937 generator{std::random_device()()};
  return std::to_string(generator());
}

Text of_every_call() {
  timeval day{};
  gettimeofday(&day, nullptr);
  std::array<std::uint64_t, 2> drawn{};
  EXPECT_EQ(getrandom(drawn.data(), 8, 0), 8);
  EXPECT_EQ(getentropy(&drawn[1], 8), 0);
  Text all = fmt::format("{} {} {} {} ", day.tv_sec, day.tv_usec, drawn[0], drawn[1]);
  for (const auto& part : {nanos<system_clock>(), nanos<steady_clock>(), fresh_id()}) all += part;
  all += std::to_string(std::time(nullptr));
  return all + std::to_string(std::rand());  // NOLINT(concurrency-mt-unsafe)
}

std::vector<Text> values_after(ClusterDriver& cluster, int records) {
  for (int i = 0; i < records; ++i) cluster.input<Text, Text>("in").pipe("k", "v");
  std::vector<Text> values;
  for (const auto& record : cluster.output<Text, Text>("out").read())
    values.push_back(record.value.value_or("null"));
  return values;
}

TEST(SystemCalls, ClocksFollowTheSimulationAndItsSkew) {
  ClusterDriver cluster(values_from([] {
    timeval day{};
    gettimeofday(&day, nullptr);
    const auto now = std::chrono::floor<Duration>(system_clock::now().time_since_epoch());
    return fmt::format("{} {} {}", now.count(), day.tv_sec, std::time(nullptr));
  }));
  cluster.advance_wall_clock(Duration(90'500 - cluster.wall_clock()));
  EXPECT_THAT(values_after(cluster, 1), ElementsAre("90500 90 90"));
  cluster.skew_clock(0, 1h);
  EXPECT_THAT(values_after(cluster, 1), ElementsAre("3690500 3690 3690"));
}

TEST(SystemCalls, TheSeedFixesTheAnswers) {
  const auto with_seed = [](std::uint64_t seed) {
    ClusterDriver cluster(values_from(of_every_call), {.seed = seed});
    return values_after(cluster, 2);
  };
  EXPECT_EQ(with_seed(1), with_seed(1));
  EXPECT_NE(with_seed(1), with_seed(2));
  EXPECT_NE(with_seed(1)[0], with_seed(1)[1]);
}

TEST(SystemCalls, RandKeepsTheSequenceOfItsSeed) {
  const auto seeded = [] {
    std::srand(7);                       // NOLINT(bugprone-random-generator-seed)
    return std::to_string(std::rand());  // NOLINT(concurrency-mt-unsafe)
  };
  ClusterDriver cluster(values_from(seeded));
  EXPECT_THAT(values_after(cluster, 1), ElementsAre(seeded()));
}

TEST(SystemCalls, DrawingLeavesTheScheduleAlone) {
  const auto trace_of = [](const std::function<Text()>& make) {
    cluster::Simulation simulation(5);
    simulation.start_instances(simulation.applications.add({values_from(make)}), 2);
    simulation.world.produce({"in", "k", "v", 1});
    simulation.world.settle();
    return simulation.world.trace_hash();
  };
  EXPECT_EQ(trace_of([] { return of_every_call().substr(0, 0); }), trace_of([] { return Text(); }));
}

TEST(SystemCalls, TheTestAndOtherThreadsKeepTheRealClock) {
  const auto kernels_seconds = [] {
    timespec now{};
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec;
  };
  const auto seconds = [] { return system_clock::to_time_t(system_clock::now()); };
  const std::time_t before = kernels_seconds();
  ClusterDriver cluster(values_from([&] {
    Text seen;
    std::thread([&] { seen = std::to_string(seconds()); }).join();
    return seen;
  }));
  const std::time_t on_other_thread = std::stoll(values_after(cluster, 1).at(0));
  const std::time_t in_test = seconds();
  EXPECT_THAT((std::array{on_other_thread, in_test}),
              Each(AllOf(Ge(before), Le(kernels_seconds()))));
  EXPECT_THAT((std::set{fresh_id(), fresh_id(), fresh_id()}), SizeIs(Gt(1U)));
}

TEST(SystemCalls, TheJournalNamesWhoAsked) {
  struct ReadingAfterForward final : TextProcessor {
    void process(const Record& record, Context& context) override {
      context.forward(record.key, record.value);
      nanos<steady_clock>();
    }
  };
  const auto uses_of = [](const TopologyFactory& topology) {
    cluster::Simulation simulation(0);
    topologies::Application& application = simulation.applications.add({topology});
    simulation.start_instances(application, 2);
    simulation.world.produce({"in", "k", "v", 1});
    simulation.world.settle();
    application.hosts().at(1).move_to(faults::State::stopping);
    simulation.world.settle();
    return application.journal().system_uses_in_words();
  };
  EXPECT_THAT(uses_of(counts), IsEmpty());
  EXPECT_THAT(uses_of([] {
                fresh_id();
                return processing([] { return ReadingAfterForward(); })();
              }),
              ElementsAre("node 'under-test' reads steady_clock",
                          "the topology's factory draws from random_device"));
}

TEST(SystemCalls, AnswersInValuesAreNoAlarm) {
  EXPECT_EQ(failure_under_faults(values_from(of_every_call)), "");
}

// Writes a nonce before the text, and times its own reading.
Serde<Text> salted() {
  return {
      [](const Text& text, Bytes& out) { out += nanos<steady_clock>() + fresh_id() + ":" + text; },
      [](BytesView bytes) {
        nanos<steady_clock>();
        return Text(bytes.substr(bytes.find(':') + 1));
      }};
}

TEST(SystemCalls, AnswersInSerdesAndExtractorsAreNoAlarm) {
  const auto topology = [] {
    StreamsBuilder builder;
    const auto on_arrival = [](const auto&, Timestamp) {
      return std::chrono::floor<Duration>(system_clock::now().time_since_epoch()).count();
    };
    const TextStream in =
        builder.stream<Text, Text>("in", {.value_serde = salted(), .timestamp = on_arrival});
    in.group_by([](const Text& value) { return value; }, {.value_serde = salted()})
        .windowed_by(tumbling(10ms))
        .reduce(std::plus<>(), {.value_serde = salted()})
        .to_stream()
        .to("out", {.value_serde = salted()});
    builder.global_table<Text, Text>("rows", {.value_serde = salted()});
    return builder.build();
  };
  const auto inputs = [](Random& random) {
    std::vector<InputRecord> records = plain_records(random);
    records.front().topic = "rows";
    return records;
  };
  for (const Config& config : {exactly_once(), at_least_once()}) {
    EXPECT_EQ(first_failure({.topology = topology,
                             .inputs = inputs,
                             .config = config,
                             .checks = {.require = {Property::deterministic}}}),
              "");
  }
}

// With `forgetful`, it counts in a member, which is a mistake.
struct Tracing final : TextProcessor {
  Tracing(std::function<Text()> id, bool in_member)
      : make_id(std::move(id)), forgetful(in_member) {}
  void process(const Record& record, Context& context) override {
    const Headers headers{{"trace", make_id()}};
    context.forward(record.key, forgetful ? std::to_string(++count) : record.value,
                    {.headers = headers});
  }
  std::function<Text()> make_id;
  bool forgetful;
  int count = 0;
};

// Ways to an id that keep something in memory, each as a supplier's function.
const std::vector<std::function<std::function<Text()>()>> keepers{
    [] { return id_from_static; },
    [] { return [id = fresh_id() + nanos<system_clock>()] { return id; }; },
    [] {
      return [generator = std::mt19937(std::random_device()())]() mutable {
        return std::to_string(generator());
      };
    },
    [] { return [id = Text()]() mutable { return id.empty() ? id = fresh_id() : id; }; },
    [] { return [] { return id_from_static().ends_with("1") ? "sampled" : "not sampled"; }; },
};

TEST(SystemCalls, IdsThatAreKeptInMemoryAreNoAlarm) {
  for (const auto& keeper : keepers) {
    SCOPED_TRACE(&keeper - keepers.data());
    EXPECT_EQ(failure_under_faults(processing([&] { return Tracing(keeper(), false); })), "");
    EXPECT_EQ(failure_under_faults([&] { return values_from(keeper())(); }), "");
  }
}

// In a process of its own, so that nothing else has drawn entropy.
TEST(SystemCallsDeathTest, AGeneratorWithAnUnseenSeedIsNoAlarm) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::mt19937 generator(static_cast<unsigned>(getpid()));
  const TopologyFactory topology = values_from([] { return std::to_string(generator()); });
  EXPECT_EXIT(_exit(failure_under_faults(topology).empty() ? 0 : 1), ExitedWithCode(0), "");
}

TEST(SystemCalls, TracingHidesNoMistake) {
  for (const auto& keeper : keepers) {
    EXPECT_THAT(failure_under_faults(processing([&] { return Tracing(keeper(), true); })),
                StartsWith("exactly_once"));
  }
  struct CountingInMember final : TextProcessor {
    void init(Context& /*context*/) override { nanos<system_clock>(); }
    void process(const Record& record, Context& context) override {
      context.forward(record.key, fresh_id() + std::to_string(++count));
    }
    int count = 0;
  };
  EXPECT_THAT(failure_under_faults(processing([] { return CountingInMember(); })),
              StartsWith("exactly_once"));
}

TEST(SystemCalls, ACounterInAStaticIsStillAMistake) {
  static int count = 0;
  ClusterDriver cluster(processing([] {
    return Tracing([] { return fresh_id().substr(0, 0) + std::to_string(++count); }, false);
  }));
  values_after(cluster, 1);
  EXPECT_THAT(cluster.violation().value_or(""),
              AllOf(HasSubstr("with trace=1, where processing each record once gives the same with "
                              "trace=2"),
                    HasSubstr("static variable")));
}

TEST(SystemCalls, ARecordThatIsProcessedAgainDrawsAnew) {
  const auto verdict_with = [](const std::function<Text(const Text&)>& idempotency_key) {
    ClusterDriver cluster(
        from_input([&](const TextStream& in) {
          const Effect<Text> charge({.name = "charge",
                                     .perform = [](const Text&) {},
                                     .idempotency_key = idempotency_key});
          in.for_each([charge](const Text&, const Text& order) { charge(order, order); });
        }),
        {.config = exactly_once(), .checks = {.require = {Property::effects_once}}});
    cluster.crash(0, {.at = FaultPoint::before_commit});
    cluster.input<Text, Text>("in").pipe("k", "order-1");
    cluster.start(0);
    return cluster.violation().value_or("held");
  };
  EXPECT_EQ(verdict_with(std::identity()), "held");
  EXPECT_THAT(verdict_with([](const Text&) { return fresh_id(); }),
              StartsWith("effects_once: 'charge' took effect 2 times"));
}

Text order_verdict(const TopologyFactory& topology) {
  ClusterDriver cluster(topology, {.checks = {.require = {Property::order_independent}}});
  values_after(cluster, 3);
  return cluster.violation().value_or("held");
}

TEST(SystemCalls, OrderIndependentNamesTheCallThatAResultDependsOn) {
  EXPECT_EQ(order_verdict(processing([] { return Tracing(of_every_call, false); })), "held");
  EXPECT_EQ(order_verdict(processing([] { return Tracing(id_from_static, false); })), "held");
  EXPECT_THAT(
      order_verdict(values_from([] { return nanos<system_clock>().substr(0, 0) + fresh_id(); })),
      AllOf(StartsWith("order_independent"),
            HasSubstr("node 'under-test' draws from random_device")));
  EXPECT_THAT(
      order_verdict(values_from([] { return std::time(nullptr) > 86'400 ? "old" : "new"; })),
      HasSubstr("node 'under-test' reads time()"));
  EXPECT_THAT(order_verdict(values_from(id_from_static)),
              HasSubstr("generator or a counter in a static"));
}

TEST(SystemCalls, PollLoopsGetTheSimulationsAnswersAndSleepInVirtualTime) {
  const auto run = [] {
    plain::Driver driver({.partitions = {{"out", 1}}});
    driver.start("stamper", [](plain::Process& process) {
      plain::Producer producer(process, {});
      std::this_thread::sleep_for(2h);
      producer.send({"out", fresh_id(), std::to_string(std::time(nullptr))});
      producer.flush();
    });
    driver.rest();
    return driver.messages("out").at(0);
  };
  EXPECT_EQ(run().key, run().key);
  EXPECT_EQ(run().value, "7200");
  EXPECT_EQ(run().timestamp, 7'200'000);
}

}  // namespace
}  // namespace weir
