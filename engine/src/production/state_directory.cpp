#include "production/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "adapters/rocksdb/directory_lock.hpp"
#include "base/private_files.hpp"
#include "ports/storage.hpp"

namespace weir::production {

namespace fs = std::filesystem;

namespace {

// XDG's specification has a relative path ignored.
std::optional<fs::path> folder_in_variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value != '/') return std::nullopt;
  return value;
}

fs::path default_state_dir() {
  if (const auto state = folder_in_variable("XDG_STATE_HOME")) return *state / "weir";
  if (const auto home = folder_in_variable("HOME")) return *home / ".local/state/weir";
  throw ConfigError(
      "state.dir is not set, and neither XDG_STATE_HOME nor HOME is an absolute path to put it "
      "under. Set state.dir.");
}

// No application's id has a '~'.
fs::path while_moving(fs::path directory) { return directory += "~moving"; }

void sync_to_disk(const fs::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && ::fsync(file) == 0;
  const std::error_code cause(errno, std::generic_category());
  if (file >= 0) ::close(file);
  if (!synced) throw fs::filesystem_error("cannot sync", path, cause);
}

// Wherever a crash comes, one of the two names has all of the state, and neither has a part.
void move_state(const fs::path& from, const fs::path& to) {
  const rocks::DirectoryLock lock(from);
  std::error_code error;
  if (!fs::is_symlink(from)) {
    fs::rename(from, to, error);
    if (!error) return;
  }
  // The temporary directory is often a file system of its own.
  const fs::path draft = while_moving(to);
  fs::remove_all(draft);
  claim_private_folder(draft);
  fs::copy(from, draft, fs::copy_options::recursive);
  for (const fs::path& copied : fs::recursive_directory_iterator(draft)) sync_to_disk(copied);
  sync_to_disk(draft);
  fs::rename(draft, to);
  sync_to_disk(to.parent_path());
  fs::rename(from, while_moving(from), error);
  fs::remove_all(error ? from : while_moving(from), error);
}

// A store with no changelog has no other copy.
void take_over_state(const fs::path& former, const fs::path& directory, Logger& logger) try {
  claim_private_folder(former);
  if (fs::exists(directory) && !fs::is_empty(directory)) {
    logger.write(Severity::warning,
                 fmt::format("{} has state of an earlier release, and is not used, as {} has state "
                             "too. Delete it, or set state.dir to go on from it.",
                             former.string(), directory.string()));
    return;
  }
  move_state(former, directory);
  logger.write(Severity::info,
               fmt::format("moved the state from {} to {}", former.string(), directory.string()));
} catch (const fs::filesystem_error& error) {
  throw StorageError(fmt::format(
      "cannot move the state from {} to {}: {}. To leave it there, set state.dir={}",
      former.string(), directory.string(), error.code().message(), former.parent_path().string()));
}

}  // namespace

fs::path state_directory(const config::Settings& settings) {
  const fs::path base =
      settings.state_dir.empty() ? default_state_dir() : fs::path(settings.state_dir);
  return base / settings.application_id;
}

std::optional<fs::path> former_state_directory(const config::Settings& settings) {
  if (!settings.state_dir.empty()) return std::nullopt;
  std::error_code error;
  fs::path former = fs::temp_directory_path(error) / "weir" / settings.application_id;
  if (error || !fs::is_directory(former, error) ||
      fs::equivalent(former, state_directory(settings), error))
    return std::nullopt;
  try {
    require_own(former);
  } catch (const FileError&) {
    // Anyone can make a folder of that name, so it must neither be read nor stop the start.
    return std::nullopt;
  }
  return former;
}

fs::path prepare_state_directory(const config::Settings& settings, Logger& logger) {
  fs::path directory = state_directory(settings);
  if (!settings.state_dir.empty()) return directory;
  try {
    claim_private_folder(directory.parent_path());
    if (const auto former = former_state_directory(settings))
      take_over_state(*former, directory, logger);
  } catch (const FileError& error) {
    throw ConfigError(fmt::format("state.dir is not set, and its default fails: {}. Set state.dir.",
                                  error.what()));
  }
  return directory;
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

}  // namespace weir::production
