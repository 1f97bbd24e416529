#include "bench/counts/counted_run.hpp"

#include <map>
#include <stdexcept>

#include "bench/application/workloads.hpp"
#include "bench/counts/lone_instance.hpp"
#include "bench/tool/expected.hpp"
#include "contract/scratch_directory.hpp"

namespace weir::bench {
namespace {

struct Backlog {
  Dataset dataset = nullptr;
  Size size;
  bool has_table = false;
};

// Each is ten commits' worth, with about as many records to a key as workloads.py has. No memtable
// fills up, since RocksDB's own threads would make the counts vary.
const std::map<std::string, Backlog> backlogs = {
    {"stateless", {event, {.records = 100'000, .keys = 2000}}},
    {"word-count", {line, {.records = 10'000, .keys = 50'000}}},
    {"windowed", {event, {.records = 100'000, .keys = 66'000}}},
    {"join", {event, {.records = 80'000, .keys = 20'000}, true}},
};

}  // namespace

Counts count_workload(const std::string& workload) {
  const auto [dataset, size, has_table] = backlogs.at(workload);
  const std::int64_t rows = has_table ? size.keys : 0;
  const Inputs inputs = {{"in", generated(dataset, size)},
                         {"table", generated(row, {rows, size.keys})}};
  const Job job = job_without_broker(workload);
  Countdown calls(job);
  const contract::ScratchDirectory directory;
  Config config;
  config.set("application.id", "counts");
  config.set("state.dir", directory.path().string());

  Digest results = digest_for(workload);
  const std::int64_t allocations =
      run_lone_instance(build_workload(job, calls), config, inputs, "out", results);
  if (results.text() != expected_results(workload, size).text())
    throw std::runtime_error("Weir gave wrong results for " + workload);
  return {size.records + rows, allocations};
}

}  // namespace weir::bench
