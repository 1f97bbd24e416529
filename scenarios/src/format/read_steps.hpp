#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "document/field.hpp"
#include "format/scenario.hpp"
#include "records/read_records.hpp"

namespace weir::format {

// What steps can refer to.
struct StepContext {
  std::filesystem::path base_directory;
  records::SourceTopics sources;
  std::map<std::string, records::RecordHome> topics;
  std::map<std::string, records::RecordHome> stores;
  // Reads an upgrade's topology, and makes the context that of the steps after it.
  std::function<step::Upgrade(const document::Field& topology)> change_topology;
  // Lets the steps after this one name that many of its partitions.
  std::function<void(const std::string& topic, std::int32_t partitions)> grow_topic;
  document::RecordCount* count = nullptr;
};

// Throws ScenarioError.
std::vector<Step> read_steps(const document::Field& steps, const StepContext& context);

}  // namespace weir::format
