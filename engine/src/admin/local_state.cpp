#include "admin/local_state.hpp"

#include <utility>
#include <vector>

#include "base/private_files.hpp"
#include "ports/storage.hpp"

namespace weir::admin {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_file = ".lock";

}  // namespace

LocalState::LocalState(fs::path directory) : directory_(std::move(directory)) {
  try {
    require_own(directory_);
    if (!fs::exists(directory_ / lock_file)) return;
    lock_.emplace(directory_);
  } catch (const FileError& error) {
    throw Error(std::string(error.what()) +
                "\nRun the reset as the application's user. Nothing was changed.");
  } catch (const StorageError& error) {
    throw Error(std::string(error.what()) + "\nA reset needs that lock, so nothing was changed.");
  }
}

void LocalState::remove() const {
  const std::vector<fs::path> entries{fs::directory_iterator(directory_), fs::directory_iterator()};
  for (const fs::path& entry : entries) {
    if (entry.filename() != lock_file && entry.filename() != "lost+found") fs::remove_all(entry);
  }
  // The lock file goes last, so that a reset after an interrupted one still recognizes the
  // directory.
  fs::remove(directory_ / lock_file);
  // A mount point or a link stays, empty.
  std::error_code stays;
  if (!fs::is_symlink(directory_)) fs::remove(directory_, stays);
}

}  // namespace weir::admin
