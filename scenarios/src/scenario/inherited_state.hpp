// A scenario's "state": the changelogs and committed times that it begins with.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cluster/inheritance.hpp"
#include "scenario/field.hpp"
#include "scenario/limits.hpp"

namespace weir {

// A list of entries, or the path of a file with one a line. Throws ScenarioError.
sim::Inheritance read_inheritance(const Field& state, const Graph& graph,
                                  const std::filesystem::path& base_directory, RecordCount& count);

std::string changelog_entry_text(const sim::Inheritance::Place& place, const RecordView& record);
std::string metadata_entry_text(const sim::Inheritance::Place& place, const std::string& metadata);
std::vector<std::string> entry_texts(const sim::Inheritance& inheritance);

}  // namespace weir
