#include "document/field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "document/json_text.hpp"
#include "document/json_value.hpp"
#include "document/times.hpp"

namespace weir::document {
namespace {

using JsonObject = nlohmann::json::object_t;

std::string shown(const nlohmann::json& value) { return shortened(spaced_text(value)); }

}  // namespace

JsonPtr Field::copy() const { return std::make_shared<const nlohmann::json>(*value_); }

void Field::fail(std::string_view cause) const {
  throw ScenarioError(path_.empty() ? std::string(cause) : fmt::format("{}: {}", path_, cause));
}

void Field::fail_expecting(std::string_view expected) const {
  fail(fmt::format("expected {}, but found {}", expected, shown(*value_)));
}

bool Field::is_null() const { return value_->is_null(); }
bool Field::is_string() const { return value_->is_string(); }
bool Field::is_list() const { return value_->is_array(); }
bool Field::is_object() const { return value_->is_object(); }

const std::string& Field::string() const {
  if (!is_string()) fail_expecting("a string");
  return value_->get_ref<const std::string&>();
}

const std::string& Field::topic_name() const {
  const std::string problem = why_not_a_topic_name(string());
  if (!problem.empty()) fail(fmt::format("{} is not a legal name: {}", shown(*value_), problem));
  return string();
}

bool Field::boolean() const {
  if (!value_->is_boolean()) fail_expecting("true or false");
  return value_->get<bool>();
}

std::int64_t Field::integer(std::int64_t min, std::int64_t max) const {
  const std::optional<std::int64_t> number = as_int64(*value_);
  if (!number || *number < min || *number > max) {
    fail_expecting(fmt::format("a whole number from {} to {}", min, max));
  }
  return *number;
}

Timestamp Field::time() const {
  if (!is_string()) return duration().count();
  try {
    return parse_time(string());
  } catch (const ScenarioError& error) {
    fail(fmt::format("{} is not a time: {}", shown(*value_), error.what()));
  }
}

Duration Field::duration() const {
  if (is_string()) {
    try {
      return parse_duration(string());
    } catch (const ScenarioError& error) {
      fail(fmt::format("{} is not a duration: {}", shown(*value_), error.what()));
    }
  }
  const std::optional<std::int64_t> number = as_int64(*value_);
  if (!number) fail_expecting("a whole number of milliseconds that fits an int64");
  if (*number < 0) fail(fmt::format("times and durations cannot be negative: {}", *number));
  return Duration(*number);
}

Duration Field::signed_duration() const {
  if (value_->is_number()) return Duration(integer(-std::numeric_limits<std::int64_t>::max()));
  if (!is_string() || !string().starts_with('-')) return duration();
  const nlohmann::json size = string().substr(1);
  return -Field(size, path()).duration();
}

std::size_t Field::choice(std::string_view what, std::span<const std::string_view> names) const {
  const std::string& name = string();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());

  fail(fmt::format("unknown {} '{}'.{} The choices are: {}", what, shortened(name),
                   suggest_among(name, names), fmt::join(names, ", ")));
}

std::vector<Field> Field::items() const {
  if (!is_list()) fail_expecting("a list");
  std::vector<Field> items;
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_)
    items.emplace_back(item, item_path(path_, items.size()));
  return items;
}

std::vector<Field> Field::items_of(std::string_view name) const {
  const std::optional<Field> list = find(name);
  return list ? list->items() : std::vector<Field>();
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  require_object();
  std::vector<std::pair<std::string, Field>> members;
  for (const auto& [name, member] : value_->get_ref<const JsonObject&>()) {
    members.emplace_back(name, Field(member, member_path(path_, name)));
  }
  return members;
}

std::optional<Field> Field::find(std::string_view name) const {
  require_object();
  const auto member = value_->find(name);
  if (member == value_->end()) return std::nullopt;
  return Field(*member, member_path(path_, name));
}

Field Field::at(std::string_view name) const {
  std::optional<Field> member = find(name);
  if (!member) fail(fmt::format("the required field '{}' is missing", name));
  return std::move(*member);
}

void Field::allow_only(std::span<const std::string_view> names) const {
  require_object();
  for (const auto& [name, member] : value_->get_ref<const JsonObject&>()) {
    if (std::ranges::find(names, name) != names.end()) continue;
    if (names.empty())
      at(name).fail(fmt::format("unknown field '{}'. There are none.", shortened(name)));
    at(name).fail(fmt::format("unknown field '{}'.{} The fields are: {}", shortened(name),
                              suggest_among(name, names), fmt::join(names, ", ")));
  }
}

void Field::require_object() const {
  if (!is_object()) fail_expecting("an object");
}

}  // namespace weir::document
