#include "weir/config.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "config/properties_file.hpp"
#include "config/settings.hpp"
#include "weir/errors.hpp"

namespace weir {
namespace {

// An error quotes only such a line. Any other may be the rest of a key or a password, after a line
// that lacks its backslash.
bool is_spelled_like_property(const config::PropertyLine& property) {
  const bool is_plain = property.name.find_first_not_of(
                            "abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
  const bool has_dot = property.name.find('.') != std::string::npos;
  return property.value.empty() ? is_plain && has_dot : is_plain || has_dot;
}

}  // namespace

Config::Config(std::initializer_list<std::pair<std::string, std::string>> properties) {
  config::override_with(*this, properties);
}

Config& Config::set(const std::string& name, const std::string& value) {
  config::check_property(name, value);
  for (const std::string_view other : config::synonyms_of(name))
    properties_.erase(std::string(other));
  properties_[name] = value;
  return *this;
}

Config& Config::load(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw ConfigError(fmt::format("{}: this is a directory, not a properties file", path));
  }
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw ConfigError(fmt::format("{}: {}", path, std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();

  config::PropertyList loaded;
  for (const config::PropertyLine& property : config::parse_properties(text.str(), path)) {
    try {
      config::check_property(property.name, property.value);
      loaded.emplace_back(property.name, property.value);
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format(
          "{}:{}: {}", path, property.line,
          is_spelled_like_property(property)
              ? error.what()
              : "this line sets no known property. It is not shown, as it may be part of a secret. "
                "A value goes on in the next line only after a backslash."));
    }
  }
  config::override_with(*this, loaded);
  return *this;
}

}  // namespace weir
