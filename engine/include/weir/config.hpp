#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <utility>

namespace weir {

// Settings, by Kafka Streams' property names. An unknown name or a wrong value throws ConfigError
// at once, and changes nothing.
class Config {
 public:
  Config() = default;
  Config(std::initializer_list<std::pair<std::string, std::string>> properties);

  Config& set(const std::string& name, const std::string& value);
  // Sets every property in a Java properties file.
  Config& load(const std::string& path);

  // Only what was set: defaults are not listed.
  const std::map<std::string, std::string>& properties() const { return properties_; }

 private:
  std::map<std::string, std::string> properties_;
};

}  // namespace weir
