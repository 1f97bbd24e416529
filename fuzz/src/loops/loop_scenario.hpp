// One run of a test of poll loops, as a value and as a file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "cluster/steps.hpp"
#include "weir/loop_faults.hpp"

namespace weir {

struct LoopStep {
  std::variant<step::Produce, step::Advance, plain::Fault> action;
  // Whether all that needs no time is run before the next step.
  bool settle = true;
};

struct LoopScenario {
  std::string comment;
  std::uint64_t seed = 0;
  // Each instance's service.
  std::vector<std::string> instances;
  std::map<std::string, std::int32_t> partitions;
  std::vector<LoopStep> steps;
};

std::int64_t record_count(const LoopScenario& scenario);
// Records that name a partition are moved into one that there is.
LoopScenario with_partitions(LoopScenario scenario, const std::string& topic, std::int32_t count);

std::string write_loop_scenario(const LoopScenario& scenario);
// Throws ScenarioError with the file, the place and the cause.
LoopScenario read_loop_scenario(const std::filesystem::path& file);

}  // namespace weir
