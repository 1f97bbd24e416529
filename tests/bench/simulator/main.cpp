// Repeats a test for SECONDS, and does so RUNS times. For each run it prints the seconds taken, the
// number of tests, and the sum of the counts that they read.
#include <fmt/format.h>

#include <chrono>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "format/read.hpp"
#include "run/scenario_run.hpp"
#include "weir/streams.hpp"
#include "weir/test_driver.hpp"

namespace weir::bench {
namespace {

constexpr std::string_view usage = R"(usage: bench_simulator SECONDS RUNS TEST
  in-memory RECORDS KEYS   a test driver, from set-up to tear-down, with a store in memory
  default RECORDS KEYS     the same with the default store
  scenario FILE            a scenario with all properties checked, under a new seed each time)";

using Test = std::function<std::int64_t()>;

std::int64_t drive(bool in_memory, int records, int keys) {
  StreamsBuilder builder;
  builder.stream<std::string, std::string>("in")
      .group_by_key()
      .count({.store = "counts", .persistent = !in_memory})
      .to_stream()
      .to("out");
  const TopologyTestDriver driver(builder.build());
  const auto in = driver.input<std::string, std::string>("in");
  const auto out = driver.output<std::string, std::int64_t>("out");
  for (int record = 0; record < records; ++record)
    in.pipe("key-" + std::to_string(record % keys), "value", record);
  std::int64_t sum = 0;
  for (const auto& record : out.read()) sum += record.value.value_or(0);
  return sum;
}

// The scenario's own expectations check its results.
std::int64_t replay(format::Scenario& scenario) {
  ++scenario.seed;
  const auto run = run::run_scenario(scenario);
  if (const auto& failure = run->failure()) {
    throw std::runtime_error(
        fmt::format("seed {}: {}: {}", scenario.seed, failure->property, failure->message));
  }
  return 0;
}

Test test_named(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "scenario")
    return [scenario = format::read_scenario(words[1])]() mutable { return replay(scenario); };
  if (words.size() == 3 && (words[0] == "in-memory" || words[0] == "default"))
    return std::bind_front(drive, words[0] == "in-memory", std::stoi(words[1]),
                           std::stoi(words[2]));
  throw std::invalid_argument(std::string(usage));
}

void repeat(double seconds, const Test& test) {
  const auto start = std::chrono::steady_clock::now();
  std::int64_t sum = 0;
  std::int64_t times = 0;
  std::chrono::duration<double> elapsed{};
  do {
    sum += test();
    ++times;
    elapsed = std::chrono::steady_clock::now() - start;
  } while (elapsed.count() < seconds);
  fmt::print("{} {} {}\n", elapsed.count(), times, sum);
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  using namespace weir::bench;
  try {
    if (argc < 4) throw std::invalid_argument(std::string(usage));
    const Test test = test_named({argv + 3, argv + argc});
    for (int run = std::stoi(argv[2]); run > 0; --run) repeat(std::stod(argv[1]), test);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
