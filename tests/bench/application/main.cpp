// Runs one job on Weir. job.hpp has the protocol.
#include <fmt/format.h>

#include "bench/application/job.hpp"
#include "bench/application/nexmark.hpp"
#include "bench/application/workloads.hpp"
#include "weir/application.hpp"

namespace weir::bench {
namespace {

Config config_of(const Job& job) {
  Config config;
  for (const auto& [name, value] : job) {
    if (!name.starts_with("bench.")) config.set(name, value);
  }
  return config;
}

void log_trouble(LogLevel level, std::string_view message) {
  if (level != LogLevel::info) fmt::print(stderr, "{}\n", message);
}

void announce_state(ApplicationState /*from*/, ApplicationState to) {
  if (to == ApplicationState::running) announce("running");
}

void announce_restore(const RestoreProgress& progress) {
  if (progress.phase == RestoreProgress::Phase::started) announce("restoring");
  if (progress.phase == RestoreProgress::Phase::finished)
    announce(fmt::format("restored {}", progress.records));
}

}  // namespace
}  // namespace weir::bench

int main() {
  using namespace weir::bench;
  const Job job = read_job();
  Countdown calls(job);
  const auto build =
      job.at("bench.workload").starts_with("nexmark/") ? build_nexmark_query : build_workload;
  weir::Application application(
      build(job, calls), config_of(job),
      {.log = log_trouble, .state = announce_state, .restore = announce_restore});
  run_until_told([&] { application.run(); }, [&] { application.stop(); });
}
