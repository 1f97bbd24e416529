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

Config::Config(std::initializer_list<std::pair<std::string, std::string>> properties) {
  for (const auto& [name, value] : properties) set(name, value);
}

Config& Config::set(const std::string& name, const std::string& value) {
  check_property(name, value);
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

  Config loaded = *this;
  for (const PropertyLine& property : parse_properties(text.str(), path)) {
    try {
      loaded.set(property.name, property.value);
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format("{}:{}: {}", path, property.line, error.what()));
    }
  }
  return *this = std::move(loaded);
}

}  // namespace weir
