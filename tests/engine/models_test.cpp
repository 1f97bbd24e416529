// The engine's data structures, against plain models, on seeded random input.
#include <gtest/gtest.h>

#include <algorithm>

#include "state/key_filter.hpp"
#include "task/advance_tracker.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

TEST(KeyFilter, KnowsEveryKeyThatItGotAndRulesOutMostOthers) {
  state::KeyFilter filter;
  int added = 0;
  for (const int count : {10, 10'000, 300'000, 2'000'000}) {
    for (; added < count; ++added) filter.add(std::to_string(2 * added));
    int mistaken = 0;
    for (int key = 0; key < count; key += 1 + (count / 10'000)) {
      ASSERT_TRUE(filter.may_contain(std::to_string(2 * key))) << key;
      mistaken += filter.may_contain(std::to_string((2 * key) + 1)) ? 1 : 0;
    }
    EXPECT_TRUE(count == 2'000'000 ? mistaken > 9'000 : mistaken <= std::min(count, 10'000) / 20)
        << mistaken << " with " << count;
  }
}

// Each sender passes the same rising times at its own pace; the tracker is rebuilt from its commit
// metadata every time.
void check_tracker(std::size_t senders, Timestamp last_time, bool exact, Random& random) {
  std::vector<Timestamp> times(senders, 0);
  Timestamp reported = 0;
  state::OffsetMetadata saved;
  while (std::ranges::min(times) < last_time) {
    const std::size_t sender = random.below(senders);
    times[sender] = std::min(times[sender] + random.between(1, 2), last_time);
    state::CommittedValues values;
    task::AdvanceTracker tracker("t", senders, values);
    values.load({&saved, 1});
    reported = tracker.reach(sender, times[sender]).value_or(reported);
    saved.values = values.save();
    ASSERT_LE(reported, std::ranges::min(times));
    if (exact) {
      ASSERT_EQ(reported, std::ranges::min(times));
    }
  }
  EXPECT_EQ(reported, last_time);
}

TEST(AdvanceTracker, GivesTheMinimumOfUpToFourOpenAdvances) {
  Random random(2);
  for (const std::size_t senders : {1, 2, 3, 3, 3, 64, 65, 130})
    check_tracker(senders, 4, true, random);
}

TEST(AdvanceTracker, IsNeverEarlyAndNeverLosesTheLast) {
  Random random(3);
  for (int run = 0; run < 40; ++run) check_tracker(2 + random.below(5), 60, false, random);
}

}  // namespace
}  // namespace weir
