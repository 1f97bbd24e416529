#include "adapters/kafka/fetch_size.hpp"

#include <gtest/gtest.h>

namespace weir::kafka {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t far_behind = 1'000'000'000;

// The most that any of a hundred fetches brings, and the last size, at that compression ratio.
std::pair<std::size_t, std::size_t> fetch_backlog(FetchSize& size, std::size_t ratio) {
  std::size_t most = 0;
  for (int fetch = 0; fetch < 100; ++fetch) {
    const std::size_t bytes = FetchSize::sizes.at(size.level()) * ratio;
    most = std::max(most, bytes);
    size.note(1 + (bytes / 1000), bytes, far_behind);
  }
  return {most, FetchSize::sizes.at(size.level())};
}

TEST(FetchSize, GrowsAsFarAsTheCompressionAllows) {
  for (std::size_t ratio = 1; ratio <= 4096; ratio *= 2) {
    FetchSize size;
    const auto [most, last] = fetch_backlog(size, ratio);
    EXPECT_LE(most, mebibyte) << ratio;
    EXPECT_GE(last * ratio, mebibyte / 4) << ratio;
  }
}

TEST(FetchSize, FallsBackWhenRecordsCompressFarBetter) {
  FetchSize size;
  fetch_backlog(size, 1);
  size.note(1000, 100 * mebibyte, far_behind);
  EXPECT_LE(fetch_backlog(size, 400).first, mebibyte);
}

TEST(FetchSize, StaysSmallForAReaderThatKeepsUp) {
  FetchSize size;
  for (int fetch = 0; fetch < 100; ++fetch) size.note(1, 100, 0);
  EXPECT_EQ(size.level(), 0);
}

}  // namespace
}  // namespace weir::kafka
