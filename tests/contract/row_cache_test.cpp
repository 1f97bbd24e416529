#include "adapters/rocksdb/row_cache.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace weir::rocks {
namespace {

class RowCacheTest : public testing::Test {
 protected:
  std::ptrdiff_t charged_ = 0;
  RowCache cache_{[this](std::ptrdiff_t bytes) { charged_ += bytes; }};
};

TEST_F(RowCacheTest, NeverGivesAnOutdatedRowAndKeepsToItsLimit) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::map<Bytes, Bytes> model;
  std::size_t limit = 0;
  int hits = 0;
  for (int step = 0; step < 100'000; ++step) {
    if (step % 5'000 == 0) cache_.limit_to(limit = random() % 400'000);
    const Bytes key = std::to_string(random() % 4'000);
    const auto choice = random() % 1'000;
    if (choice == 0) {
      const Bytes end = std::to_string(random() % 4'000);
      cache_.erase_range(key, end);
      std::erase_if(model, [&](const auto& row) { return key <= row.first && row.first < end; });
    } else if (choice < 100) {
      cache_.erase(key);
      model.erase(key);
    } else {
      const std::size_t size = random() % (choice < 110 ? 70'000 : 60);
      cache_.put(key, model[key] = Bytes(size, static_cast<char>(step)), choice < 800);
    }
    const Bytes asked = std::to_string(random() % 4'000);
    if (const std::optional<BytesView> row = cache_.find(asked)) {
      ASSERT_EQ(*row, model.at(asked)) << step;
      ++hits;
    }
    ASSERT_LE(cache_.bytes(), limit) << step;
    ASSERT_EQ(charged_, cache_.bytes()) << step;
  }
  EXPECT_GT(hits, 10'000);
}

TEST_F(RowCacheTest, KeepsAllThatFitAndFreesWhatIsErased) {
  cache_.limit_to(1 << 20);
  for (int key = 10'000; key < 30'000; ++key) cache_.put(std::to_string(key), "value", true);
  for (int key = 10'000; key < 30'000; ++key) ASSERT_EQ(cache_.find(std::to_string(key)), "value");
  const std::size_t full = cache_.bytes();
  cache_.erase_range("1", "29");
  EXPECT_LT(cache_.bytes(), full / 2);
  EXPECT_EQ(cache_.find("29000"), "value");
}

TEST_F(RowCacheTest, OutlastsTheNumbersOfItsPlaces) {
  cache_.limit_to(1 << 20);
  // Each round uses up a block's 4,096 places, and there are 2^32.
  for (int round = 0; round < (1 << 20) - 2; ++round) {
    cache_.put("", "", true);
    cache_.erase("");
  }
  for (int key = 0; key < 10'000; ++key)
    cache_.put(std::to_string(key), std::to_string(-key), true);
  for (int key = 0; key < 10'000; ++key)
    ASSERT_EQ(cache_.find(std::to_string(key)), std::to_string(-key));
}

}  // namespace
}  // namespace weir::rocks
