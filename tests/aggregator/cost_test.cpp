#include <gtest/gtest.h>

#include <set>

#include "aggregator/open_groups.hpp"
#include "state/stores/time_index.hpp"
#include "support/counting_disk.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

using testing_support::CountingDisk;
using testing_support::OpenGroups;

constexpr int times = 1000;

std::int64_t looks_for(void (OpenGroups::*action)(), TimeDomain clock, std::int64_t open,
                       std::int64_t timeouts) {
  CountingDisk disk;
  OpenGroups groups(disk, clock, open);
  groups.check();
  EXPECT_EQ(groups.timeouts(), open);
  disk.looks = 0;
  for (int time = 0; time < times; ++time) (groups.*action)();
  EXPECT_EQ(groups.timeouts(), open + timeouts);
  return disk.looks;
}

TEST(AggregatorCost, ACheckThatFindsNothingReadsNothing) {
  EXPECT_EQ(looks_for(&OpenGroups::check, TimeDomain::wall_clock, 2000, 0), 0);
}

TEST(AggregatorCost, ATimeOutReadsNoMoreAmongMoreGroups) {
  for (const TimeDomain clock : {TimeDomain::wall_clock, TimeDomain::stream_time}) {
    EXPECT_EQ(looks_for(&OpenGroups::turn_over, clock, 6000, times),
              looks_for(&OpenGroups::turn_over, clock, 2000, times));
  }
}

TEST(AggregatorCost, AnOverdueGroupDoesNotLeadBackThroughTheDeletedTimers) {
  EXPECT_EQ(looks_for(&OpenGroups::add_ancient, TimeDomain::stream_time, 6000, times),
            looks_for(&OpenGroups::add_ancient, TimeDomain::stream_time, 2000, times));
}

// In waves, so that the entries that it keeps in memory overflow and run out.
TEST(TimeIndex, HasTheFirstEntryOfASortedSet) {
  Random random(1);
  state::LocalState state;
  state::LocalStore local(state.data_of({.name = "store"}, {}), state::Access::write);
  state::TimeIndex index(local, '\1');
  std::set<std::pair<Timestamp, Bytes>> model;
  for (int step = 0; step < 20'000; ++step) {
    if (model.empty() || random.one_in(4) == (step / 2000 % 2 == 1)) {
      const auto [time, key] =
          *model.emplace(random.between(0, 999), std::to_string(random.below(3))).first;
      index.add(time, key);
    } else {
      const auto gone = random.one_in(2)
                            ? model.begin()
                            : std::next(model.begin(), random.between(0, std::ssize(model) - 1));
      index.remove(gone->first, gone->second);
      model.erase(gone);
    }
    const auto first = index.first();
    ASSERT_EQ(first ? std::optional(std::pair(first->time, first->key)) : std::nullopt,
              model.empty() ? std::nullopt : std::optional(*model.begin()));
  }
}

}  // namespace
}  // namespace weir
