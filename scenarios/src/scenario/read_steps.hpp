#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "scenario/field.hpp"
#include "scenario/read_records.hpp"
#include "scenario/scenario.hpp"

namespace weir {

// What steps can refer to.
struct StepContext {
  std::filesystem::path base_directory;
  SourceTopics sources;
  std::map<std::string, RecordHome> topics;
  std::map<std::string, RecordHome> stores;
  // Reads an upgrade's topology, and makes the context that of the steps after it.
  std::function<step::Upgrade(const Field& topology)> change_topology;
  // Lets the steps after this one name that many of its partitions.
  std::function<void(const std::string& topic, std::int32_t partitions)> grow_topic;
  RecordCount* count = nullptr;
};

// Throws ScenarioError.
std::vector<Step> read_steps(const Field& steps, const StepContext& context);

}  // namespace weir
