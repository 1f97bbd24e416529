// usage: aggregator_bench NEW-DIRECTORY
// Times an Aggregator's timeouts on RocksDB, with few and with many open groups.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>

#include "adapters/rocksdb/rocks_storage.hpp"
#include "aggregator/open_groups.hpp"

namespace {

using weir::TimeDomain;
using weir::testing_support::OpenGroups;

// The median of five rounds, in this thread's processor time, which other programs disturb least.
double nanoseconds_each(OpenGroups& groups, void (OpenGroups::*action)(), int times) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
  };
  std::array<double, 5> rounds{};
  for (double& round : rounds) {
    const double start = now();
    for (int time = 0; time < times; ++time) (groups.*action)();
    round = (now() - start) / times;
  }
  std::ranges::sort(rounds);
  return rounds[2];
}

void measure(const std::string& directory, TimeDomain clock, std::int64_t open) {
  const auto storage = weir::rocks::open_rocks_storage(directory);
  const auto disk = storage->open("0_0");
  OpenGroups groups(*disk, clock, open);
  const auto report = [&](std::string_view what, void (OpenGroups::*action)(), int times) {
    fmt::print("{:>9} open, {:<11}  {:<28} {:>10.0f} ns\n", open,
               clock == TimeDomain::wall_clock ? "wall clock" : "stream time", what,
               nanoseconds_each(groups, action, times));
    std::fflush(stdout);
  };
  if (clock == TimeDomain::wall_clock)
    report("a check, with none due", &OpenGroups::check, 1'000'000);
  report("one opens, one times out", &OpenGroups::turn_over, 10'000);
  if (clock == TimeDomain::stream_time) report("one opens, overdue", &OpenGroups::add_ancient, 200);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || std::filesystem::exists(argv[1])) {
    fmt::print(stderr, "usage: aggregator_bench NEW-DIRECTORY\n");
    return 2;
  }
  for (const std::int64_t open : {10'000, 100'000, 1'000'000}) {
    for (const TimeDomain clock : {TimeDomain::wall_clock, TimeDomain::stream_time}) {
      measure(argv[1], clock, open);
      std::filesystem::remove_all(argv[1]);
    }
  }
}
