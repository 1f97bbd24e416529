// Holds the allocations for each record, the topology's and RocksDB's included. Lower a ceiling
// when `scripts/bench counts/` gives less.
#include <gtest/gtest.h>

#include <memory>

#include "bench/counts/counted_run.hpp"
#include "bench/counts/meter.hpp"

namespace weir::bench {
namespace {

double allocations_per_record(const std::string& workload) {
  const auto [records, allocations] = count_workload(workload);
  return static_cast<double>(allocations) / static_cast<double>(records);
}

TEST(Allocations, Stateless) { EXPECT_LE(allocations_per_record("stateless"), 0.95); }
TEST(Allocations, WordCount) { EXPECT_LE(allocations_per_record("word-count"), 5.4); }
TEST(Allocations, Windowed) { EXPECT_LE(allocations_per_record("windowed"), 0.07); }
TEST(Allocations, Join) { EXPECT_LE(allocations_per_record("join"), 0.85); }

TEST(Allocations, EachFormOfNewIsCountedUnlessLeftOut) {
  struct alignas(64) CacheLine {};
  std::unique_ptr<int> plain;
  std::unique_ptr<int> left_out;
  std::unique_ptr<CacheLine> aligned;
  std::string in_the_library;
  const std::function<void()> leave_out = [&] { left_out = std::make_unique<int>(); };
  const std::int64_t allocations = run_counted([&] {
    plain = std::make_unique<int>();
    aligned = std::make_unique<CacheLine>();
    in_the_library.resize(100);
    run_uncounted(leave_out);
  });
  EXPECT_EQ(allocations, 3);
}

}  // namespace
}  // namespace weir::bench
