#include "kernel/scheduler.hpp"

#include <gmock/gmock.h>

#include <set>

#include "client/client.hpp"

namespace weir::kernel {
namespace {

void drain(kernel::Scheduler& scheduler) {
  while (scheduler.run_one()) {
  }
}

TEST(Random, IsSplitMix64) {
  // The published first outputs for seed 0.
  Random random(0);
  EXPECT_EQ(random.next(), 0xe220a8397b1dcdafU);
  EXPECT_EQ(random.next(), 0x6e789e6aa1b965f4U);
}

TEST(Scheduler, SeedsReachEveryOrder) {
  std::set<std::string> orders;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    kernel::Scheduler scheduler(seed);
    std::string order;
    kernel::Event a(scheduler, nullptr, [&] { order += 'a'; });
    kernel::Event b(scheduler, nullptr, [&] { order += 'b'; });
    kernel::Event c(scheduler, nullptr, [&] { order += 'c'; });
    for (kernel::Event* event : {&a, &b, &c, &a}) event->post();
    drain(scheduler);
    orders.insert(order);
  }
  EXPECT_THAT(orders, testing::ElementsAre("abc", "acb", "bac", "bca", "cab", "cba"));
}

TEST(Scheduler, AFrozenProcessesEventsWaitForItToThaw) {
  kernel::Scheduler scheduler(0);
  kernel::Process process;
  int runs = 0;
  kernel::Event event(scheduler, &process, [&] { ++runs; });
  event.post_at(5, kernel::TimerKind::timeout);
  process.freeze();
  scheduler.move_clock_to(9);
  drain(scheduler);
  EXPECT_EQ(runs, 0);
  process.thaw();
  drain(scheduler);
  EXPECT_EQ(runs, 1);
}

// A real broker cannot be made to show this on demand.
TEST(SimulatedBroker, OneCommitsMarkersReachPartitionsInAnyOrder) {
  std::set<std::pair<Offset, Offset>> seen;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    kernel::Scheduler scheduler(seed);
    broker::Cluster brokers(scheduler);
    ASSERT_TRUE(brokers.topics.create({"t", 2}).ok());
    client::WriteListener nobody;
    client::Client client(brokers, nobody);
    const auto producer = client.make_producer({"p", true});
    ASSERT_TRUE(producer->init().ok());
    for (const int partition : {0, 1})
      ASSERT_TRUE(producer->send(producer->topic("t"), partition, {.timestamp = 0}).ok());
    while (!producer->commit().ok()) scheduler.run_one();
    do {
      seen.emplace(brokers.topics.at({"t", 0}).last_stable_offset(),
                   brokers.topics.at({"t", 1}).last_stable_offset());
    } while (scheduler.run_one());
  }
  EXPECT_EQ(seen, (std::set<std::pair<Offset, Offset>>{{0, 0}, {0, 2}, {2, 0}, {2, 2}}));
}

}  // namespace
}  // namespace weir::kernel
