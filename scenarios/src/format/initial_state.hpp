// A scenario's "state": the changelogs and committed times that it begins with.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "document/field.hpp"
#include "document/limits.hpp"
#include "journal/initial_state.hpp"

namespace weir::format {

// A list of entries, or the path of a file with one a line. Throws ScenarioError.
journal::InitialState read_initial_state(const document::Field& state, const Graph& graph,
                                         const std::filesystem::path& base_directory,
                                         document::RecordCount& count);

std::string changelog_entry_text(const journal::InitialState::Place& place,
                                 const RecordView& record);
std::string metadata_entry_text(const journal::InitialState::Place& place,
                                const std::string& metadata);
std::vector<std::string> entry_texts(const journal::InitialState& initial_state);

}  // namespace weir::format
