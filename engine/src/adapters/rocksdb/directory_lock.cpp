#include "adapters/rocksdb/directory_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "ports/storage.hpp"

namespace weir::rocks {

DirectoryLock::DirectoryLock(const std::filesystem::path& directory)
    : file_(
          ::open((directory / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  if (file_ >= 0 && ::flock(file_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  if (file_ >= 0) ::close(file_);
  if (cause == EWOULDBLOCK) {
    throw StorageError(fmt::format(
        "the state directory {} is locked by a running instance. Give each instance its own.",
        directory.string()));
  }
  throw StorageError(fmt::format("cannot lock the state directory {}: {}", directory.string(),
                                 std::generic_category().message(cause)));
}

DirectoryLock::~DirectoryLock() { ::close(file_); }

}  // namespace weir::rocks
