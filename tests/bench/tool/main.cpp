// Makes topics, writes the inputs and checks the outputs, which Python would do too slowly.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "bench/tool/expected.hpp"
#include "bench/tool/topics.hpp"
#include "bench/tool/traffic.hpp"

namespace weir::bench {
namespace {

constexpr std::string_view usage = R"(usage: bench_tool BROKERS COMMAND
  create TOPIC...
  delete PREFIX...
  provide TOPIC DATASET RECORDS KEYS      fills the topic, unless it has that many records
  expect WORKLOAD RECORDS KEYS            prints the digest of the right results
  digest WORKLOAD TOPIC                   prints the digest of the committed results
  latency INPUT OUTPUT RECORDS KEYS RATE  prints delays in the last two thirds, in ms: the p50,
                                          the p99, and the highest p50 of any tenth of them)";

using Arguments = std::vector<std::string>;

Size size_at(const Arguments& arguments, std::size_t first) {
  return {std::stoll(arguments.at(first)), std::stoll(arguments.at(first + 1))};
}

void provide(const std::string& brokers, const std::string& topic, Dataset dataset, Size size) {
  const Topics topics(brokers);
  if (std::ranges::count(topics.starting_with(topic), topic) == 0) {
    topics.create(topic, topic.ends_with("-changelog") ? "compact" : "delete");
  }
  if (topics.length(topic) == 0) produce(brokers, topic, dataset, size);
  if (topics.length(topic) != size.records)
    throw std::runtime_error(topic + " was left half written; delete it, or use a new broker");
}

void print_percentiles(std::vector<double> delays) {
  // The first third lets the pipeline fill and the caches warm up.
  delays.erase(delays.begin(), delays.begin() + (std::ssize(delays) / 3));
  double highest_median = 0;
  const std::ptrdiff_t tenth = std::ssize(delays) / 10;
  for (auto first = delays.begin(); tenth > 0 && delays.end() - first >= tenth; first += tenth) {
    std::nth_element(first, first + (tenth / 2), first + tenth);
    highest_median = std::max(highest_median, first[tenth / 2]);
  }
  std::ranges::sort(delays);
  fmt::print("{} {} {}\n", delays.at(delays.size() / 2), delays.at(delays.size() * 99 / 100),
             highest_median);
}

void run(const std::string& brokers, const std::string& command, const Arguments& arguments) {
  if (command == "create") {
    const Topics topics(brokers);
    for (const std::string& name : arguments) topics.create(name, "delete");
  } else if (command == "delete") {
    const Topics topics(brokers);
    for (const std::string& prefix : arguments) topics.remove_starting_with(prefix);
  } else if (command == "provide" && arguments.size() == 4) {
    provide(brokers, arguments[0], dataset_named(arguments[1]), size_at(arguments, 2));
  } else if (command == "expect" && arguments.size() == 3) {
    fmt::print("{}\n", expected_results(arguments[0], size_at(arguments, 1)).text());
  } else if (command == "digest" && arguments.size() == 2) {
    Digest digest = digest_for(arguments[0]);
    read_results(brokers, arguments[1], digest);
    fmt::print("{}\n", digest.text());
  } else if (command == "latency" && arguments.size() == 5) {
    print_percentiles(measure_delays(brokers, arguments[0], arguments[1], size_at(arguments, 2),
                                     std::stoll(arguments[4])));
  } else {
    throw std::invalid_argument(std::string(usage));
  }
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::invalid_argument(std::string(weir::bench::usage));
    weir::bench::run(argv[1], argv[2], {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
