#include "config/values.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "weir/errors.hpp"

namespace weir::config {
namespace {

constexpr std::string_view blanks = " \t\r\n";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

// A word or a quoted string; nothing if its quote is never closed.
std::optional<std::string> take_token(std::string_view& text) {
  skip_blanks(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n=;"));
    text.remove_prefix(word.size());
    return std::string(word);
  }
  std::string token;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) {
      text.remove_prefix(at + 1);
      return token;
    }
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    token += text[at];
  }
  return std::nullopt;
}

}  // namespace

std::string with_environment(const std::string& property, const std::string& value) {
  constexpr std::string_view opening = "${env:";
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = value.find(opening); at != std::string::npos;
       at = value.find(opening, done)) {
    const std::size_t end = value.find('}', at);
    if (end == std::string::npos)
      throw ConfigError(fmt::format("{} has a '{}' with no closing brace", property, opening));
    const std::string name = value.substr(at + opening.size(), end - at - opening.size());
    const char* const found = std::getenv(name.c_str());
    if (found == nullptr) {
      throw ConfigError(
          fmt::format("{} needs the environment variable '{}', which is not set", property, name));
    }
    result.append(value, done, at - done).append(found);
    done = end + 1;
  }
  return result.append(value, done);
}

std::optional<Login> login_in(const std::string& jaas) {
  std::string_view text = jaas;
  const std::string module = take_token(text).value_or("");
  if (!module.ends_with(".PlainLoginModule") && !module.ends_with(".ScramLoginModule"))
    return std::nullopt;
  take_token(text);  // Such as "required".

  std::map<std::string, std::string> options;
  for (skip_blanks(text); !text.empty() && !text.starts_with(';'); skip_blanks(text)) {
    const std::optional<std::string> name = take_token(text);
    skip_blanks(text);
    if (!name || !text.starts_with('=')) return std::nullopt;
    text.remove_prefix(1);
    const std::optional<std::string> value = take_token(text);
    if (!value) return std::nullopt;
    options[*name] = *value;
  }
  if (options.size() != 2 || !options.contains("username") || !options.contains("password"))
    return std::nullopt;
  return Login{options["username"], options["password"]};
}

}  // namespace weir::config
