// What any property test costs to compile.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <vector>

TEST(Reverse, TwiceChangesNothing) {
  EXPECT_TRUE(rc::check([](const std::vector<int>& numbers) {
    std::vector<int> copy = numbers;
    std::ranges::reverse(copy);
    std::ranges::reverse(copy);
    RC_ASSERT(copy == numbers);
  }));
}
