#pragma once

#include <filesystem>
#include <optional>

#include "adapters/rocksdb/directory_lock.hpp"

namespace weir::admin {

// An application's state directory on this machine, locked for as long as this lives.
class LocalState {
 public:
  // Creates nothing. Throws Error if an instance has the directory, or it is another user's.
  explicit LocalState(std::filesystem::path directory);

  const std::filesystem::path& directory() const { return directory_; }
  // Whether an instance has ever used the directory. If none has, the folder is someone else's.
  bool is_ours() const { return lock_.has_value(); }
  void remove() const;

 private:
  std::filesystem::path directory_;
  std::optional<rocks::DirectoryLock> lock_;
};

}  // namespace weir::admin
