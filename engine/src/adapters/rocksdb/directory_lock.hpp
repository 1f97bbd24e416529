#pragma once

#include <filesystem>

namespace weir::rocks {

// Keeps every other holder, in this process or another, out of a directory. The kernel releases it
// when the process ends, however it does.
class DirectoryLock {
 public:
  // Throws StorageError if the directory cannot be written or is locked already.
  explicit DirectoryLock(const std::filesystem::path& directory);
  ~DirectoryLock();
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  int file_;
};

}  // namespace weir::rocks
