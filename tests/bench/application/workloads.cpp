// java/Workloads.java has the same topologies for Kafka Streams.
#include "bench/application/workloads.hpp"

#include <stdexcept>

#include "bench/terms.hpp"
#include "weir/streams.hpp"

namespace weir::bench {
namespace {

using Text = std::string;
using Input = KStream<Text, Text>;

std::int64_t zero() { return 0; }

auto stateless(const Input& input, Countdown& calls) {
  return input
      .filter([&calls](const Text& value) {
        calls.count();
        return passes_filter(value);
      })
      .map_values([](const Text& value) {
        Text upper = value;
        to_upper_case(upper);
        return upper;
      });
}

auto word_count(const Input& input, Countdown& calls) {
  const auto split = [&calls](const Text& line) {
    calls.count();
    return words_of(line);
  };
  const auto add_one = [](const Text&, const Text&, std::int64_t count) { return count + 1; };
  return input.flat_map_values(split)
      .group_by([](const Text& word) { return word; }, {.name = "words"})
      .aggregate(zero, add_one, "counts")
      .to_stream();
}

auto windowed(const Input& input, Countdown& calls) {
  const auto add = [&calls](const Text&, const Text& value, std::int64_t sum) {
    calls.count();
    return sum + amount_of(value);
  };
  return input.group_by_key()
      .windowed_by(tumbling(window_size).grace(window_grace))
      .aggregate(zero, add, "sums")
      .to_stream();
}

auto join(const Input& input, const KTable<Text, Text>& rows, Countdown& calls) {
  return input.join(rows, [&calls](const Text& value, const Text& row) {
    calls.count();
    return joined(value, row);
  });
}

}  // namespace

Topology build_workload(const Job& job, Countdown& calls) {
  StreamsBuilder builder;
  const Input input = builder.stream<Text, Text>(job.at("bench.input"));
  const std::string& name = job.at("bench.workload");
  const std::string& output = job.at("bench.output");
  if (name == "stateless") {
    stateless(input, calls).to(output);
  } else if (name == "word-count") {
    word_count(input, calls).to(output);
  } else if (name == "windowed") {
    windowed(input, calls).to(output);
  } else if (name == "join") {
    const auto rows = builder.table<Text, Text>(job.at("bench.table"), {}, {.store = "rows"});
    join(input, rows, calls).to(output);
  } else {
    throw std::invalid_argument("unknown workload " + name);
  }
  return builder.build();
}

}  // namespace weir::bench
