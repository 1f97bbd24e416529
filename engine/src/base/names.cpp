#include "base/names.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <typeindex>
#include <unordered_map>
#include <vector>

namespace weir::inline base {
namespace {

constexpr std::size_t max_topic_name = 249;

bool legal_in_topic(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; }

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (from == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string why_not_a_topic_name(std::string_view name) {
  if (name.empty()) return "it is empty";
  if (name == "." || name == "..") return "it is only dots";
  if (name.size() > max_topic_name) return "it is longer than 249 characters";
  if (!std::ranges::all_of(name, legal_in_topic)) {
    return "only ASCII letters, digits, '.', '_' and '-' are allowed";
  }
  return {};
}

std::string suggest(std::string_view name, std::span<const std::string> candidates) {
  if (candidates.empty()) return {};
  name = name.substr(0, max_topic_name);
  // Letters left out cost half, since names are more often cut short than mistyped.
  const auto nearest = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    const std::size_t extra = candidate.size() - std::min(candidate.size(), name.size());
    return (2 * edit_distance(name, candidate)) - extra;
  });
  return " Did you mean '" + *nearest + "'?";
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

std::string name_of(const std::type_info& type) {
  // Demangling a template's name takes longer than the rest of an instance's checks of its state.
  thread_local std::unordered_map<std::type_index, std::string> known;
  if (const auto found = known.find(type); found != known.end()) return found->second;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  constexpr const char* long_string =
      "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  return known[type] = absl::StrReplaceAll(demangled ? demangled.get() : type.name(),
                                           {{long_string, "std::string"}});
}

}  // namespace weir::inline base
