#include "document/json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/numbers.hpp"
#include "document/json_value.hpp"
#include "document/limits.hpp"
#include "weir/detail/json_reader.hpp"

namespace weir::document {
namespace {

using nlohmann::json;

detail::ParsedJson parse(std::string_view text, const detail::JsonDialect& dialect) {
  // The library would take a zero byte for the end of the text.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
    throw detail::InvalidJson("invalid JSON: a zero byte; the text must be UTF-8", zero);
  return detail::parse_json(text, dialect);
}

json parse_from_file(std::string_view text, std::size_t max_values) {
  try {
    return parse(text, {.comments = true,
                        .repeated_fields = false,
                        .shows_all_names = true,
                        .max_nesting = max_file_nesting,
                        .max_values = max_values})
        .document;
  } catch (const detail::InvalidJson& error) {
    if (error.offset) throw JsonSyntaxError(error.what(), text, *error.offset);
    throw ScenarioError(error.what());
  }
}

detail::ParsedJson parse_from_record(std::string_view text, bool may_round) {
  try {
    return parse(text, {.may_round = may_round, .max_values = size_limits().record_values});
  } catch (const detail::InvalidJson& error) {
    throw SerdeError(error.with_position());
  }
}

}  // namespace

JsonSyntaxError::JsonSyntaxError(const std::string& cause, std::string_view text,
                                 std::size_t offset)
    : ScenarioError(cause) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t newline = before.rfind('\n');
  line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1;
  column = newline == std::string_view::npos ? before.size() + 1 : before.size() - newline;
}

json parse_file_json(std::string_view text) {
  return parse_from_file(text, size_limits().scenario_values);
}

json parse_line_json(std::string_view text) {
  return parse_from_file(text, size_limits().record_values);
}

json parse_record_json(std::string_view text) {
  // Counts are the commonest values, and the parser takes long to set up.
  if (const auto count = parse_integer<std::uint64_t>(text);
      count && (text.size() == 1 || text.front() != '0'))
    return *count;
  return parse_from_record(text, false).document;
}

json parse_rounding(std::string_view text) { return parse_from_record(text, true).document; }

json parse_keeping_digits(std::string_view text) {
  detail::ParsedJson parsed = parse_from_record(text, true);
  for (const auto& [place, digits] : parsed.rounded)
    parsed.document.at(place) = json::binary({digits.begin(), digits.end()});
  return std::move(parsed.document);
}

std::string text_keeping_digits(const json& value) {
  if (value.is_binary()) return {value.get_binary().begin(), value.get_binary().end()};
  if (!value.is_structured()) return compact_text(value);
  std::string parts;
  for (auto part = value.begin(); part != value.end(); ++part) {
    if (!parts.empty()) parts += ',';
    if (value.is_object()) parts += compact_text(part.key()) + ':';
    parts += text_keeping_digits(*part);
  }
  return value.is_object() ? '{' + parts + '}' : '[' + parts + ']';
}

std::string member_path(const std::string& parent, std::string_view name) {
  std::string shown = shortened(std::string(name));
  return parent.empty() ? shown : parent + '.' + shown;
}

std::string item_path(const std::string& parent, std::size_t index) {
  return fmt::format("{}[{}]", parent, index);
}

}  // namespace weir::document
