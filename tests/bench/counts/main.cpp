// Prints a workload's records and allocations. counting.py runs it under callgrind.
#include <fmt/format.h>

#include <exception>
#include <stdexcept>

#include "bench/counts/counted_run.hpp"

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: bench_counts WORKLOAD");
    const auto [records, allocations] = weir::bench::count_workload(argv[1]);
    fmt::print("{} {}\n", records, allocations);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
