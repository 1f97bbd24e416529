#include "reset/local_state.hpp"

#include <utility>
#include <vector>

#include "ports/storage.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_file = ".lock";

}  // namespace

LocalState::LocalState(fs::path directory) : directory_(std::move(directory)) {
  if (!fs::exists(directory_ / lock_file)) return;
  try {
    lock_.emplace(directory_);
  } catch (const StorageError& error) {
    throw Error(std::string(error.what()) + "\nA reset needs that lock, so nothing was changed.");
  }
}

void LocalState::remove() const {
  const std::vector<fs::path> entries{fs::directory_iterator(directory_), fs::directory_iterator()};
  for (const fs::path& entry : entries) {
    if (entry.filename() != lock_file && entry.filename() != "lost+found") fs::remove_all(entry);
  }
  // Last, so that a reset that is cut short still knows the directory for its own.
  fs::remove(directory_ / lock_file);
  // A mount point or a link stays, empty.
  std::error_code stays;
  if (!fs::is_symlink(directory_)) fs::remove(directory_, stays);
}

}  // namespace weir::cli
