// Callbacks that sleep, wait, block or outlast their interval.
#include <unistd.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "format/read.hpp"
#include "format/registry.hpp"
#include "process/trial.hpp"
#include "testdriver/callbacks.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

TopologyFactory doing(const std::function<void()>& work) {
  return values_from([work] {
    work();
    return Text("done");
  });
}

// How far one record moves the virtual clock.
Duration cost_of(const std::function<void()>& work) {
  ClusterDriver cluster(doing(work));
  const Timestamp before = cluster.wall_clock();
  cluster.input<Text, Text>("in").pipe("k", "v");
  EXPECT_EQ(cluster.violation(), std::nullopt);
  return Duration(cluster.wall_clock() - before);
}

TEST(Blocking, SleepsAndBusyWaitsCostVirtualTime) {
  EXPECT_EQ(cost_of([] { std::this_thread::sleep_for(2s); }), 2s);
  EXPECT_EQ(
      cost_of([] { std::this_thread::sleep_until(std::chrono::system_clock::now() + 1500us); }),
      1ms);
  EXPECT_EQ(cost_of([] { sleep(1), usleep(500'500), usleep(500); }), 1501ms);  // NOLINT
  EXPECT_THAT(cost_of([] {
                const auto until = std::chrono::steady_clock::now() + 50ms;
                while (std::chrono::steady_clock::now() < until) {
                }
              }),
              AllOf(Ge(49ms), Le(50ms)));
}

TEST(Blocking, ATimedWaitEndsAtItsSimulatedDeadline) {
  EXPECT_EQ(cost_of([] {
              std::mutex mutex;
              std::unique_lock lock(mutex);
              std::condition_variable().wait_for(lock, 20500us, [] { return false; });
              std::promise<void> never;
              never.get_future().wait_for(10ms);
            }),
            30ms);
}

TEST(Blocking, AnotherThreadCanEndATimedWait) {
  EXPECT_EQ(cost_of([] {
              EXPECT_EQ(std::async(std::launch::async, [] { usleep(1000); }).wait_for(1min),
                        std::future_status::ready);
            }),
            0ms);
}

TEST(Blocking, ShortSleepsAreNoAlarm) {
  EXPECT_EQ(failure_under_faults(doing([] { std::this_thread::sleep_for(200ms); })), "");
  EXPECT_EQ(failure_under_faults(punctuating(1min, [] { std::this_thread::sleep_for(40s); })), "");
}

TEST(Blocking, ASleepPastItsLimitNamesTheNode) {
  EXPECT_THAT(
      failure_under_faults(doing([] { std::this_thread::sleep_for(6min); })),
      AllOf(
          StartsWith("liveness"),
          HasSubstr("node 'under-test' sleeps or waits for 360000 ms in one call of its task, and "
                    "max.poll.interval.ms is 300000")));
  EXPECT_THAT(failure_under_faults(doing([] {
                for (;;) std::this_thread::sleep_for(1s);
              })),
              HasSubstr("max.poll.interval.ms"));
  EXPECT_THAT(failure_under_faults(punctuating(1s, [] { std::this_thread::sleep_for(1500ms); })),
              HasSubstr("punctuation of node 'under-test' outlasts its interval of 1000 ms"));

  LoneApplication cluster({doing([] { std::this_thread::sleep_for(1min); }), exactly_once()});
  cluster.start(0);
  cluster.produce({"in", "k", "v", 1});
  cluster.settle();
  EXPECT_THAT(records_in(cluster, "out"), SizeIs(1));
  EXPECT_THAT(cluster.warnings(),
              Contains(AllOf(HasSubstr("node 'under-test'"), HasSubstr("transaction.timeout.ms"))));
}

// One record and then a minute, in a watched process as in a search.
Text watched_verdict(const TopologyFactory& topology,
                     std::chrono::milliseconds step_timeout = 400ms) {
  format::Scenario scenario = format::scenario_for({.name = "watched", .topology = topology});
  scenario.steps = {{step::Produce{{{"in", "k", "v", 1}}}}, {step::Advance{1min}}};
  const process::Trial trial = process::try_alone(
      scenario, {.step_timeout = step_timeout},
      [&](const process::TrialRunOptions& options) { return run_trial(scenario, options); },
      [](const auto&) { return false; });
  return trial.failure ? trial.failure->property + ": " + trial.failure->message : "held";
}

TEST(Blocking, ACallbackThatBlocksIsAHang) {
  const std::vector<std::function<void()>> ways{
      [] {
        std::mutex mutex;
        const std::scoped_lock held(mutex);
        std::thread([&] { const std::scoped_lock again(mutex); }).join();
      },
      [] {
        std::promise<void> never;
        never.get_future().get();
      },
      [] {
        std::array<int, 2> ends{};
        char byte = 0;
        if (pipe(ends.data()) != 0 || read(ends[0], &byte, 1) < 0) std::abort();
      },
      [] {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable().wait(lock, [] { return false; });
      }};
  for (const auto& block : ways)
    EXPECT_THAT(watched_verdict(doing(block)), StartsWith("hang: the code of 'under-test' blocks"));
}

void compute_for(std::chrono::milliseconds time) {
  const std::clock_t until = std::clock() + (time.count() * CLOCKS_PER_SEC / 1000);
  while (std::clock() < until) {
  }
}

TEST(Blocking, WaitingForAThreadThatComputesIsNoHang) {
  EXPECT_EQ(watched_verdict(doing([first = std::make_shared<std::once_flag>()] {
                              std::call_once(*first,
                                             [] { std::thread(compute_for, 2200ms).join(); });
                            }),
                            30s),
            "held");
}

TEST(Blocking, APunctuationThatComputesPastItsIntervalIsAHang) {
  EXPECT_THAT(watched_verdict(punctuating(10ms, [] { compute_for(20ms); }), 1s),
              StartsWith("hang: the wall-clock punctuation of node 'under-test' outlasts"));
}

}  // namespace
}  // namespace weir
