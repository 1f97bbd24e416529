#include "bench/application/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <sstream>
#include <thread>

namespace weir::bench {

void announce(std::string_view event) {
  fmt::print("{}\n", event);
  std::fflush(stdout);
}

Job read_job() {
  announce(fmt::format("pid {}", getpid()));
  std::string line;
  std::getline(std::cin, line);
  std::istringstream settings(line);
  Job job;
  for (std::string setting; std::getline(settings, setting, '\t');) {
    const std::size_t equals = setting.find('=');
    job[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return job;
}

Job job_without_broker(const std::string& workload) {
  return {{"bench.workload", workload},
          {"bench.input", "in"},
          {"bench.table", "table"},
          {"bench.output", "out"},
          {"bench.calls", "0"}};
}

void run_until_told(const std::function<void()>& run, const std::function<void()>& stop) {
  std::thread runner([&] {
    try {
      run();
    } catch (const std::exception& error) {
      fmt::print(stderr, "error: {}\n", error.what());
      std::_Exit(1);
    }
  });
  std::string line;
  std::getline(std::cin, line);
  stop();
  runner.join();
  announce("stopped");
}

}  // namespace weir::bench
