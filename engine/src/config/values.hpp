// Property values that need expanding or parsing.
#pragma once

#include <optional>
#include <string>

namespace weir::config {

// With each ${env:NAME} replaced. Throws ConfigError, naming `property`, for one that is not set.
std::string with_environment(const std::string& property, const std::string& value);

struct Login {
  std::string username;
  std::string password;
};

// From a sasl.jaas.config for Kafka's PLAIN or SCRAM module.
std::optional<Login> login_in(const std::string& jaas);

}  // namespace weir::config
