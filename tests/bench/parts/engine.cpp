// Serdes, the partitioner, and the production workloads with no broker.
#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "bench/application/workloads.hpp"
#include "bench/tool/datasets.hpp"
#include "weir/serde.hpp"
#include "weir/test_driver.hpp"
#include "weir/windows.hpp"

namespace weir::bench {
namespace {

using Text = std::string;

template <class T>
void round_trip(benchmark::State& state, const Serde<T>& serde, const T& value) {
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(serde.deserialize(serde.serialize(value)));
}

void serde_text(benchmark::State& state) {
  round_trip(state, default_serde<Text>(), Text(100, 'x'));
}

void serde_number(benchmark::State& state) {
  round_trip(state, default_serde<std::int64_t>(), std::int64_t{1} << 40);
}

void serde_windowed_key(benchmark::State& state) {
  round_trip(state, windowed_serde(default_serde<Text>(), Duration(1000)),
             Windowed<Text>{"key-00000001", {0, 1000}});
}

void partitioner(benchmark::State& state) {
  const Text key = "key-00000001";
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(partition_for(key, 12));
}

std::vector<NewRecord<Text, Text>> to_pipe(Dataset dataset, Size size) {
  std::vector<NewRecord<Text, Text>> records;
  generate(dataset, size, [&](std::int64_t, const Generated& record) {
    records.push_back({record.key, record.value, record.timestamp});
  });
  return records;
}

// A production workload as one backlog, on the simulator's log and disk.
void backlog(benchmark::State& state, const Text& workload, Dataset dataset) {
  constexpr Size size{.records = 10'000, .keys = 1000};
  const Job job = job_without_broker(workload);
  Countdown calls(job);
  const auto rows = to_pipe(row, {size.keys, size.keys});
  const auto records = to_pipe(dataset, size);
  for ([[maybe_unused]] const auto iteration : state) {
    const ClusterDriver driver([&] { return build_workload(job, calls); });
    if (workload == "join") driver.input<Text, Text>("table").pipe_all(rows);
    driver.input<Text, Text>("in").pipe_all(records);
  }
  state.SetItemsProcessed(state.iterations() * size.records);
}

BENCHMARK(serde_text);
BENCHMARK(serde_number);
BENCHMARK(serde_windowed_key);
BENCHMARK(partitioner);
BENCHMARK_CAPTURE(backlog, stateless, "stateless", event)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(backlog, word_count, "word-count", line)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(backlog, windowed, "windowed", event)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(backlog, join, "join", event)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weir::bench
