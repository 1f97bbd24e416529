#include "probes/libraries.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace weir::probes {
namespace {

using namespace std::string_view_literals;

bool is_source_file(std::string_view path) {
  constexpr std::array extensions{".cpp"sv, ".cc"sv, ".cxx"sv, ".c++"sv, ".C"sv, ".c"sv};
  return std::ranges::any_of(extensions, [&](auto extension) { return path.ends_with(extension); });
}

// These may be installed in a folder that also holds the user's project.
bool is_known_library(std::string_view path) {
  constexpr std::array folders{
      "/usr/include/"sv,  "/usr/local/include/"sv, "/include/c++/"sv,
      "/include/weir/"sv, "/include/gtest/"sv,     "/include/gmock/"sv,
      "/include/fmt/"sv,  "/nlohmann/"sv,          "/include/rapidcheck/"sv};
  return std::ranges::any_of(folders, [&](auto folder) { return path.find(folder) != path.npos; });
}

// The folder of the project that a header belongs to, or nothing if its path does not show that.
std::string_view project_of(std::string_view header) {
  if (const std::size_t at = header.rfind("include/"); at != header.npos)
    return header.substr(0, header.rfind('/', at) + 1);
  constexpr std::string_view fetched = "/_deps/";
  if (const std::size_t at = header.rfind(fetched); at != header.npos)
    return header.substr(0, header.find('/', at + fetched.size()));
  return {};
}

// "find" for "std::set<int>::find(int const&) const", and "operator<" for any such operator.
std::string_view unqualified(std::string_view name) {
  std::string_view last;
  int parentheses = 0;
  int angles = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    parentheses += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (parentheses > 0) continue;
    angles += (c == '<' ? 1 : 0) - (c == '>' ? 1 : 0);
    if (angles > 0 || (std::isalpha(static_cast<unsigned char>(c)) == 0 && c != '_')) continue;
    const std::string_view word = name.substr(at, name.find_first_of(" :<>=!([*&", at) - at);
    if (word == "operator") return name.substr(at);
    if (word != "const") last = word;
    at += word.size() - 1;
  }
  return last;
}

}  // namespace

std::vector<bool> which_are_users(const std::vector<std::string>& files) {
  std::vector<std::string_view> sources(files.begin(), files.end());
  std::erase_if(sources, [](std::string_view file) { return !is_source_file(file); });
  std::vector<bool> users;
  for (const std::string& file : files) {
    const auto in_project = [project = project_of(file)](std::string_view source) {
      return source.starts_with(project);
    };
    users.push_back(is_source_file(file) ||
                    (!is_known_library(file) && std::ranges::any_of(sources, in_project)));
  }
  return users;
}

bool is_comparing_function(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!name) {
    // libstdc++ cannot demangle clang's requires-clauses. These are templates of == and <=>.
    constexpr std::array mangled{"EeqI"sv, "SteqI"sv, "EssI"sv, "StssI"sv};
    return std::ranges::any_of(mangled,
                               [&](auto part) { return symbol.find(part) != symbol.npos; });
  }
  const std::string_view own = unqualified(name.get());
  if (own.starts_with("operator<<") || own.starts_with("operator>>")) return false;
  constexpr std::array operators{"operator=="sv, "operator!="sv, "operator<"sv, "operator>"sv};
  constexpr std::array functions{
      "compare"sv, "starts_with"sv, "ends_with"sv, "contains"sv, "count"sv, "find"sv, "rfind"sv,
      "equal"sv, "min"sv, "max"sv, "clamp"sv,
      // What is left of those in libstdc++ once they have been inlined.
      "__eq"sv, "__less"sv, "__tuple_cmp"sv, "__find_if"sv, "_M_lower_bound"sv};
  return std::ranges::any_of(operators, [&](auto prefix) { return own.starts_with(prefix); }) ||
         std::ranges::find(functions, own) != functions.end();
}

}  // namespace weir::probes
