#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "document/error.hpp"
#include "weir/types.hpp"

namespace weir::document {

// " Did you mean 'x'?" for the nearest of `names`.
std::string suggest_among(std::string_view name, std::span<const std::string_view> names);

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

  std::vector<Field> items() const;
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
