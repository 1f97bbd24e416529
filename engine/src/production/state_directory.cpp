#include "production/state_directory.hpp"

#include <algorithm>
#include <array>

namespace weir {

namespace fs = std::filesystem;

fs::path state_directory(const Settings& settings) {
  const fs::path base = settings.state_dir.empty() ? fs::temp_directory_path() / "weir"
                                                   : fs::path(settings.state_dir);
  return base / settings.application_id;
}

bool is_temporary(const fs::path& directory) {
  std::error_code unknown;
  const fs::path real = fs::weakly_canonical(fs::absolute(directory, unknown), unknown);
  const std::array<fs::path, 4> roots{fs::temp_directory_path(unknown), "/tmp", "/var/tmp",
                                      "/dev/shm"};
  return std::ranges::any_of(roots, [&](const fs::path& root) {
    const fs::path inside = real.lexically_relative(fs::weakly_canonical(root, unknown));
    return !root.empty() && !inside.empty() && *inside.begin() != "..";
  });
}

}  // namespace weir
