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
  struct Application {
    std::string id;
    std::map<std::string, records::RecordHome> stores;
  };
  std::vector<Application> applications;
  bool of_loops = false;
  // The application of the step that is being read.
  std::size_t application = 0;
  // Reads an upgrade's topology, and makes the context that of the steps after it.
  std::function<step::Upgrade(const document::Field& topology, std::size_t application)>
      change_topology;
  document::RecordCount* count = nullptr;
};

// How an error begins that names an unknown topic.
inline std::string_view no_such_topic(const StepContext& context) {
  return context.of_loops ? "the poll loops have no topic"
                          : "the topology has no input or output topic";
}

// Throws ScenarioError.
std::vector<Step> read_steps(const document::Field& steps, StepContext& context);

}  // namespace weir::format
