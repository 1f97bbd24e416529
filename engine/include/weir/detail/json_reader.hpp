// JSON text to a document, for the JSON serde and for scenarios. nlohmann/json's own reader does
// not bound nesting, and rounds a number that it cannot hold without saying so.
//
// This is a header because the library's types differ with its version and its JSON_* macros.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/number_text.hpp"
#include "weir/detail/redaction.hpp"
#include "weir/errors.hpp"

namespace weir::detail {

// Copying and writing a document both recurse, so this protects the stack.
constexpr std::size_t max_json_nesting = 512;

struct JsonDialect {
  bool comments = false;
  // Allows a field to be repeated, and keeps its last value.
  bool repeated_fields = true;
  // A number that would be rounded is refused, unless this is set.
  bool may_round = false;
  // Lets errors show every member's name. That is safe for a file, but a record's names may be
  // private.
  bool shows_all_names = false;
  std::size_t max_nesting = max_json_nesting;
  std::size_t max_values = std::numeric_limits<std::size_t>::max();
};

class InvalidJson : public SerdeError {
 public:
  // `at` is given for an error in the text itself.
  explicit InvalidJson(const std::string& message, std::optional<std::size_t> at = {})
      : SerdeError(message), offset(at) {}

  // The message with a byte offset, for a record, which has no line numbers.
  std::string with_position() const {
    return offset ? std::string(what()) + ", at byte " + std::to_string(*offset) : what();
  }

  std::optional<std::size_t> offset;
};

// A whole number beyond 64 bits, or a decimal whose digits no double has. The document holds the
// nearest double.
struct RoundedNumber {
  nlohmann::json::json_pointer place;
  std::string text;
};

struct ParsedJson {
  nlohmann::json document;
  std::vector<RoundedNumber> rounded;
};

// The path of `part`, such as items[3].price. Empty for the document itself.
inline std::optional<std::string> json_path(const nlohmann::json& document,
                                            const nlohmann::json& part, bool shows_all_names) {
  if (&document == &part) return "";
  if (!document.is_structured()) return std::nullopt;
  std::size_t index = 0;
  for (auto child = document.begin(); child != document.end(); ++child, ++index) {
    const std::optional<std::string> rest = json_path(*child, part, shows_all_names);
    if (!rest) continue;
    std::string step = '[' + std::to_string(index) + ']';
    if (document.is_object())
      step =
          shows_all_names ? child.key().substr(0, 200) : std::string(shown_field_name(child.key()));
    return step + (rest->empty() || child->is_array() ? "" : ".") + *rest;
  }
  return std::nullopt;
}

// `cause`, after the path of `part` if it has one.
inline std::string at_json_path(const nlohmann::json& document, const nlohmann::json& part,
                                const std::string& cause, bool shows_all_names = false) {
  const std::string path = json_path(document, part, shows_all_names).value_or("");
  return path.empty() ? cause : path + ": " + cause;
}

inline std::string nested_too_deeply(std::size_t limit) {
  return "nested deeper than the limit of " + std::to_string(limit) + " levels";
}

inline std::string why_rounded(std::string_view number) {
  return is_whole_text(number) ? "a whole number beyond 64 bits would be rounded"
                               : "a number whose digits no double has would be rounded";
}

class JsonBuilder {
  using Json = nlohmann::json;

 public:
  JsonBuilder(const JsonDialect& dialect, ParsedJson& result) : dialect_(dialect), result_(result) {
    levels_.reserve(8);
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(Json::binary_t& value) { return add(Json::binary(value)); }

  bool number_float(double value, const std::string& text) {
    const Json& number = next_place() = value;
    if (!is_whole_text(text) && has_digits_of(text, value)) return true;
    if (!dialect_.may_round) fail(number, why_rounded(text));
    result_.rounded.push_back({place_of_last(), text});
    return true;
  }

  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    Level& level = levels_.back();
    const auto [member, is_new] = level.container->get_ref<Json::object_t&>().try_emplace(name);
    level.member = &*member;
    if (!is_new && !dialect_.repeated_fields)
      fail(member->second, "duplicate field: it is given twice");
    return true;
  }

  // Drops the library's own prefix, and the bytes that it quotes, which may be private or not text.
  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const Json::exception& error) {
    constexpr int number_overflow = 406;
    const std::size_t offset = bytes_read == 0 ? 0 : bytes_read - 1;
    if (error.id == number_overflow) {
      throw InvalidJson(
          at_json_path(result_.document, next_place(), "a number is too large for a double",
                       dialect_.shows_all_names),
          offset);
    }
    const std::string_view message = error.what();
    // The wording for an empty text differs between releases, and may have no dash.
    const std::size_t dash = message.find(" - ");
    const std::string_view cause =
        dash == std::string_view::npos ? "unexpected end of input" : message.substr(dash + 3);
    throw InvalidJson("invalid JSON: " + std::string(cause.substr(0, cause.find("; last read"))),
                      offset);
  }

 private:
  struct Level {
    Json* container = nullptr;
    Json::object_t::value_type* member = nullptr;
  };

  Json& next_place() {
    if (++values_ > dialect_.max_values) {
      throw InvalidJson("it has more than the limit of " + std::to_string(dialect_.max_values) +
                        " JSON values");
    }
    if (levels_.empty()) return result_.document;
    const Level& level = levels_.back();
    return level.member != nullptr ? level.member->second : level.container->emplace_back();
  }

  Json::json_pointer place_of_last() const {
    Json::json_pointer place;
    for (const Level& level : levels_) {
      place.push_back(level.member != nullptr ? level.member->first
                                              : std::to_string(level.container->size() - 1));
    }
    return place;
  }

  bool add(Json value) {
    next_place() = std::move(value);
    return true;
  }

  bool open(Json::value_t kind) {
    constexpr std::size_t levels_shown = 4;
    if (levels_.size() == dialect_.max_nesting)
      fail(*levels_.at(levels_shown).container, nested_too_deeply(dialect_.max_nesting));
    Json& place = next_place() = Json(kind);
    levels_.push_back({&place, nullptr});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  [[noreturn]] void fail(const Json& part, const std::string& cause) const {
    throw InvalidJson(at_json_path(result_.document, part, cause, dialect_.shows_all_names));
  }

  JsonDialect dialect_;
  ParsedJson& result_;
  std::vector<Level> levels_;
  std::size_t values_ = 0;
};

// Throws InvalidJson.
inline ParsedJson parse_json(std::string_view text, const JsonDialect& dialect = {}) {
  ParsedJson parsed;
  JsonBuilder builder(dialect, parsed);
  nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, /*strict=*/true,
                            dialect.comments);
  // A repeated field may have replaced a rounded number.
  std::erase_if(parsed.rounded, [&](const RoundedNumber& number) {
    return !parsed.document.contains(number.place) ||
           !parsed.document.at(number.place).is_number_float();
  });
  return parsed;
}

}  // namespace weir::detail
