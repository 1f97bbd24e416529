#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "document/error.hpp"
#include "document/json_value.hpp"
#include "weir/types.hpp"

namespace weir::document {

// " Did you mean 'x'?" for the nearest of `names`.
template <class Names>
std::string suggest_among(std::string_view name, const Names& names) {
  return suggest(name, std::vector<std::string>(names.begin(), names.end()));
}

// A value in a JSON document, and its place there. An accessor that finds something other than what
// it was asked for throws a ScenarioError that names the place. The document must outlive the
// field.
class Field {
 public:
  explicit Field(const nlohmann::json& value, std::string path = {})
      : value_(&value), path_(std::move(path)) {}

  const nlohmann::json& json() const { return *value_; }
  const std::string& path() const { return path_; }
  JsonPtr copy() const;

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  // For a string that is none of `names`: `lead`, the string, and the nearest of them.
  template <class Names>
  [[noreturn]] void fail_unknown(std::string_view lead, const Names& names) const {
    fail(std::string(lead) + " '" + shortened(string()) + "'." + suggest_among(string(), names));
  }

  bool is_null() const;
  bool is_string() const;
  bool is_list() const;
  bool is_object() const;

  const std::string& string() const;
  // A string that can be the name of a topic, or part of one.
  const std::string& topic_name() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t min,
                       std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  Timestamp time() const;
  Duration duration() const;
  // It may have a minus sign.
  Duration signed_duration() const;

  // The index of this string in `names`. `what` says what they name.
  std::size_t choice(std::string_view what, std::span<const std::string_view> names) const;

  // The row of `table` that has this string as its `name`.
  template <class Table>
  const auto& row_of(std::string_view what, const Table& table) const {
    const auto names = std::views::transform(table, &Table::value_type::name);
    return table[choice(what, std::vector<std::string_view>(names.begin(), names.end()))];
  }

  std::vector<Field> items() const;
  // The items of the list `name`, or none if this object has no such field.
  std::vector<Field> items_of(std::string_view name) const;
  std::vector<std::pair<std::string, Field>> members() const;
  std::optional<Field> find(std::string_view name) const;
  Field at(std::string_view name) const;
  // Refuses an object with any other field.
  void allow_only(std::span<const std::string_view> names) const;
  void allow_only(std::initializer_list<std::string_view> names) const {
    allow_only(std::span(names));
  }

 private:
  void require_object() const;

  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace weir::document
