#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <concepts>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "document/json_value.hpp"

namespace weir::document {

// A list with one item a line, that opens on a line indented by `indent`.
inline std::string list_of_lines(const std::vector<std::string>& items, const std::string& indent) {
  if (items.empty()) return "[]";
  const std::string separator = ",\n  " + indent;
  return fmt::format("[\n  {0}{1}\n{0}]", indent, fmt::join(items, separator));
}

// The members of a JSON object, in the order added.
class Members {
 public:
  Members& add(std::string_view name, std::string_view text) {
    members_.push_back(fmt::format("{}: {}", compact_text(name), text));
    return *this;
  }
  Members& add(std::string_view name, const Members& object) {
    return add(name, object.on_one_line());
  }
  Members& add_string(std::string_view name, std::string_view value) {
    return add(name, compact_text(value));
  }
  template <std::integral Int>
  Members& add_number(std::string_view name, Int value) {
    return add(name, std::to_string(value));
  }

  bool empty() const { return members_.empty(); }
  std::string on_one_line() const { return fmt::format("{{{}}}", fmt::join(members_, ", ")); }
  std::string as_document() const {
    return fmt::format("{{\n  {}\n}}\n", fmt::join(members_, ",\n  "));
  }

 private:
  std::vector<std::string> members_;
};

}  // namespace weir::document
