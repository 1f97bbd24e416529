#include "scenario/json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "scenario/json_value.hpp"
#include "scenario/limits.hpp"

namespace weir {
namespace {

using nlohmann::json;

struct Dialect {
  bool comments = false;
  bool repeated_fields = false;
  std::size_t max_nesting = 0;
};

// Drops the library's own prefix, and the raw bytes that it quotes, which may be long or not text.
std::string cause_of(const json::exception& error) {
  constexpr int number_overflow = 406;
  if (error.id == number_overflow) return "a number is too large";
  std::string_view message = error.what();
  // The wording for an empty text differs between releases, and may have no dash.
  const std::size_t dash = message.find(" - ");
  if (dash == std::string_view::npos) return "unexpected end of input";
  message.remove_prefix(dash + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

// The library's own builder neither bounds nesting nor notices a repeated field.
class DocumentBuilder {
 public:
  DocumentBuilder(std::string_view text, const Dialect& dialect, json& document)
      : text_(text), dialect_(dialect), document_(document) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(json::binary_t& value) { return add(json::binary(value)); }

  bool start_object(std::size_t /*size*/) { return open(json::object()); }
  bool start_array(std::size_t /*size*/) { return open(json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    Level& level = levels_.back();
    const auto [member, is_new] = level.container->get_ref<json::object_t&>().try_emplace(name);
    level.member = &*member;
    if (!is_new && !dialect_.repeated_fields) {
      throw ScenarioError(path(levels_.size()) + ": duplicate field: it is given twice");
    }
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const json::exception& error) {
    throw JsonSyntaxError(cause_of(error), text_, std::max<std::size_t>(bytes_read, 1) - 1);
  }

 private:
  struct Level {
    json* container = nullptr;
    json::object_t::value_type* member = nullptr;
  };

  json& next_place() {
    if (levels_.empty()) return document_;
    const Level& level = levels_.back();
    return level.member != nullptr ? level.member->second : level.container->emplace_back();
  }

  bool add(json value) {
    next_place() = std::move(value);
    return true;
  }

  bool open(json container) {
    json& place = next_place() = std::move(container);
    if (levels_.size() == dialect_.max_nesting) {
      constexpr std::size_t levels_shown = 4;
      throw ScenarioError(fmt::format("{}: nested deeper than the limit of {} levels",
                                      path(levels_shown), dialect_.max_nesting));
    }
    levels_.push_back({.container = &place});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  std::string path(std::size_t depth) const {
    std::string path;
    for (std::size_t i = 0; i < depth; ++i) {
      const Level& level = levels_[i];
      path = level.member != nullptr ? member_path(path, level.member->first)
                                     : item_path(path, level.container->size() - 1);
    }
    return path;
  }

  std::string_view text_;
  Dialect dialect_;
  json& document_;
  std::vector<Level> levels_;
};

json parse(std::string_view text, const Dialect& dialect) {
  // The library would take a zero byte for the end of the text.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw JsonSyntaxError("a zero byte; the text must be UTF-8", text, zero);
  }
  json document;
  DocumentBuilder builder(text, dialect, document);
  json::sax_parse(text, &builder, json::input_format_t::json, /*strict=*/true, dialect.comments);
  return document;
}

}  // namespace

JsonSyntaxError::JsonSyntaxError(const std::string& cause, std::string_view text,
                                 std::size_t offset)
    : ScenarioError("invalid JSON: " + cause) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t newline = before.rfind('\n');
  line_ = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1;
  column_ = newline == std::string_view::npos ? before.size() + 1 : before.size() - newline;
}

json parse_file_json(std::string_view text) {
  return parse(text, {.comments = true, .max_nesting = max_file_nesting});
}

json parse_record_json(std::string_view text) {
  try {
    return parse(text, {.repeated_fields = true, .max_nesting = max_record_nesting});
  } catch (const ScenarioError& error) {
    throw SerdeError(error.what());
  }
}

std::string member_path(const std::string& parent, std::string_view name) {
  std::string shown = shortened(std::string(name));
  return parent.empty() ? shown : parent + '.' + shown;
}

std::string item_path(const std::string& parent, std::size_t index) {
  return fmt::format("{}[{}]", parent, index);
}

}  // namespace weir
