// The lines that `kcat -J` writes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "records/read_records.hpp"

namespace weir::records {

// `default_topic` stands for a topic that the topology does not read, since production's names are
// often not the test's. Throws ScenarioError.
InputRecord read_kcat_record(const document::Field& line, const SourceTopics& sources,
                             const std::string& default_topic);

// For a line that is not JSON, since kcat copies bytes that are not UTF-8 into its strings. Nothing
// if that is not why.
std::optional<InputRecord> read_binary_kcat_line(std::string_view line, const SourceTopics& sources,
                                                 const std::string& default_topic);

}  // namespace weir::records
