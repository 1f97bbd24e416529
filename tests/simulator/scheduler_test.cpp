#include "kernel/scheduler.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <map>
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

TEST(Scheduler, TimersFallDueInOrderHoweverTheyAreSetAndCancelled) {
  kernel::Scheduler scheduler(0);
  std::deque<kernel::Event> events;
  while (events.size() < 40) events.emplace_back(scheduler, nullptr, [] {});
  std::map<std::size_t, Timestamp> due;
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::size_t which = random.below(events.size());
    if (random.one_in(3)) {
      events[which].cancel_timer();
      due.erase(which);
    } else {
      due[which] = scheduler.now() + random.between(1, 100);
      events[which].post_at(due[which], kernel::TimerKind::timeout);
    }
    if (random.one_in(10)) scheduler.move_clock_to(scheduler.now() + random.between(0, 20));
    std::erase_if(due, [&](const auto& timer) { return timer.second <= scheduler.now(); });
    std::optional<Timestamp> first;
    for (const auto& [event, time] : due) first = std::min(time, first.value_or(time));
    ASSERT_EQ(scheduler.next_timer(), first) << round;
  }
}

TEST(Trace, ItsHashDependsOnEveryByteAndOnWhereATextEnds) {
  std::vector<std::uint64_t> hashes;
  for (std::size_t size = 0; size < 20; ++size) {
    for (std::size_t marked = 0; marked <= size; ++marked) {
      std::string text(size, '\0');
      if (marked < size) text[marked] = '\x80';
      kernel::Trace trace;
      trace.mix(text, std::string(20 - size, '\0'));
      hashes.push_back(trace.hash());
    }
  }
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), hashes.size());
}

TEST(ChunkedVector, KeepsItemsInOrderAndInPlace) {
  ChunkedVector<std::size_t> list;
  std::vector<const std::size_t*> places;
  for (std::size_t index = 0; index < 2100; ++index) {
    list.push_back(index);
    places.push_back(&list[index]);
  }
  const ChunkedVector<std::size_t> moved = std::move(list);
  std::size_t index = 0;
  for (const std::size_t& item : moved.items()) {
    ASSERT_EQ(item, index);
    ASSERT_EQ(&item, places[index]);
    ASSERT_EQ(&item, &moved[index++]);
  }
  EXPECT_EQ(index, places.size());
  EXPECT_EQ(moved.size(), places.size());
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
