#pragma once

#include <filesystem>

#include "config/settings.hpp"

namespace weir {

// The application's own folder.
std::filesystem::path state_directory(const Settings& settings);

// Whether the system may empty it, as at a reboot.
bool is_temporary(const std::filesystem::path& directory);

}  // namespace weir
