#pragma once

#include <filesystem>
#include <optional>

#include "config/settings.hpp"
#include "ports/environment.hpp"

namespace weir::production {

// The application's own folder. Throws ConfigError if state.dir is not set and has no default.
std::filesystem::path state_directory(const config::Settings& settings);

// The folder that release 0.1.0 used by default, if state.dir is not set and this user has one.
std::optional<std::filesystem::path> former_state_directory(const config::Settings& settings);

// Gives state_directory(), after moving a former one there. Throws ConfigError or StorageError.
std::filesystem::path prepare_state_directory(const config::Settings& settings, Logger& logger);

// Whether the system may empty it, as at a reboot.
bool is_temporary(const std::filesystem::path& directory);

}  // namespace weir::production
