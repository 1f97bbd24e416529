#include "document/json_value.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace weir::document {
namespace {

using nlohmann::json;

// Gives each number one representation: unsigned if it can be, or else signed, or else a double.
json canonical_number(const json& number) {
  if (number.is_number_unsigned()) return number;
  if (number.is_number_integer()) {
    const auto whole = number.get<std::int64_t>();
    return whole < 0 ? number : json(static_cast<std::uint64_t>(whole));
  }
  const auto real = number.get<double>();
  if (std::trunc(real) != real || real < -0x1p63 || real >= 0x1p64) return number;
  return real < 0 ? json(static_cast<std::int64_t>(real)) : json(static_cast<std::uint64_t>(real));
}

void make_canonical(json& value) {
  if (value.is_number()) value = canonical_number(value);
  if (!value.is_structured()) return;
  for (json& part : value) make_canonical(part);
}

std::partial_ordering compare_canonical_numbers(const json& a, const json& b) {
  const auto real = a.get<double>();
  // Rounding keeps order, so only a tie needs a closer look.
  if (const auto order = real <=> b.get<double>(); std::is_neq(order)) return order;
  if (a.is_number_float() || b.is_number_float()) {
    // A double that ties with an integer is 2^64, which is above them all.
    return a.is_number_float() <=> b.is_number_float();
  }
  if (real < 0) return a.get<std::int64_t>() <=> b.get<std::int64_t>();
  return a.get<std::uint64_t>() <=> b.get<std::uint64_t>();
}

}  // namespace

std::optional<std::int64_t> as_int64(const json& value) {
  if (value.is_number_unsigned() && !std::in_range<std::int64_t>(value.get<std::uint64_t>())) {
    return std::nullopt;
  }
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (!value.is_number_float()) return std::nullopt;
  const auto real = value.get<double>();
  if (std::trunc(real) != real || std::abs(real) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

std::partial_ordering compare_scalars(const json& a, const json& b) {
  if (a.is_number() && b.is_number()) {
    return compare_canonical_numbers(canonical_number(a), canonical_number(b));
  }
  if (a.is_string() && b.is_string()) {
    return a.get_ref<const std::string&>() <=> b.get_ref<const std::string&>();
  }
  return std::partial_ordering::unordered;
}

std::string canonical_text(const json& value) {
  json copy = value;
  make_canonical(copy);
  return compact_text(copy);
}

std::string compact_text(const json& value) {
  // The library's writer takes long to set up.
  if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  return value.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

std::string plain_text(const json& value) {
  return value.is_string() ? value.get<std::string>() : compact_text(value);
}

std::string spaced_text(const json& value, std::initializer_list<std::string_view> first) {
  if (!value.is_structured()) return compact_text(value);
  std::string parts;
  const auto add = [&](const std::string& part) { parts += parts.empty() ? part : ", " + part; };
  if (value.is_array()) {
    for (const json& item : value) add(spaced_text(item));
    return '[' + parts + ']';
  }
  for (const std::string_view name : first) {
    const auto member = value.find(name);
    if (member != value.end()) add(compact_text(member.key()) + ": " + spaced_text(*member));
  }
  for (const auto& [name, member] : value.get_ref<const json::object_t&>()) {
    if (std::ranges::find(first, name) != first.end()) continue;
    add(compact_text(name) + ": " + spaced_text(member));
  }
  return '{' + parts + '}';
}

std::string shortened(std::string text) {
  std::size_t length = 200;
  if (text.size() <= length) return text;
  const auto continues_a_character = [](char c) { return (c & 0xc0) == 0x80; };
  while (length > 0 && continues_a_character(text[length])) --length;
  text.resize(length);
  return text + "...";
}

}  // namespace weir::document
