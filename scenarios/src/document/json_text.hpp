// JSON text to values, with limits, and with errors that say where. A number that would be rounded
// is refused, unless the function says otherwise.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "document/error.hpp"

namespace weir::document {

class JsonSyntaxError : public ScenarioError {
 public:
  JsonSyntaxError(const std::string& cause, std::string_view text, std::size_t offset);

  // Both count from 1.
  std::size_t line;
  std::size_t column;
};

// For text that people write: comments are allowed, and a field that is given twice is refused.
// Throws JsonSyntaxError, or else a ScenarioError that starts with a JSON path.
nlohmann::json parse_file_json(std::string_view text);
// The same for one line of a file.
nlohmann::json parse_line_json(std::string_view text);

// For a record's bytes: plain JSON, where the last of two equal fields wins. Throws SerdeError.
nlohmann::json parse_record_json(std::string_view text);
// Like parse_record_json(), but a number that must be rounded becomes the nearest double.
nlohmann::json parse_rounding(std::string_view text);
// For editing a record. A number that must be rounded is kept as a binary value, which only
// text_keeping_digits() writes back.
nlohmann::json parse_keeping_digits(std::string_view text);
std::string text_keeping_digits(const nlohmann::json& value);

// The paths that messages use for places in a document, such as steps[3].produce.ts.
std::string member_path(const std::string& parent, std::string_view name);
std::string item_path(const std::string& parent, std::size_t index);

}  // namespace weir::document
