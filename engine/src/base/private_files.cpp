#include "base/private_files.hpp"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

namespace weir::inline base {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

constexpr mode_t private_file_mode = 0600;
constexpr mode_t private_folder_mode = 0700;
// The limit that Linux has for one path.
constexpr int most_links = 40;

[[noreturn]] void throw_file_error(const fs::path& path, int cause) {
  throw FileError(fmt::format("'{}' cannot be written: {}", path.string(),
                              std::generic_category().message(cause)));
}

[[noreturn]] void throw_foreign(const fs::path& path, const FileStatus& status) {
  throw FileError(fmt::format("'{}' cannot be used: it {} another user (uid {})", path.string(),
                              S_ISLNK(status.st_mode) ? "is a link that belongs to" : "belongs to",
                              status.st_uid));
}

std::optional<FileStatus> status_of_entry(const fs::path& path) {
  FileStatus status{};
  return ::lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_own(const FileStatus& status) { return status.st_uid == ::geteuid(); }
// Root can read everything anyway.
bool is_trusted(const FileStatus& status) { return is_own(status) || status.st_uid == 0; }

bool is_shared_folder(const fs::path& folder) {
  FileStatus status{};
  return ::stat(folder.c_str(), &status) == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

// Returns how many more links may be followed.
int refuse_planted_links(const fs::path& path, int links_left = most_links) {
  fs::path folder = ".";
  for (const fs::path& name : path) {
    const fs::path entry = folder / name;
    const std::optional<FileStatus> status = status_of_entry(entry);
    if (!status) break;
    if (S_ISLNK(status->st_mode)) {
      if (!is_trusted(*status) && is_shared_folder(folder)) throw_foreign(entry, *status);
      if (--links_left < 0) throw_file_error(path, ELOOP);
      std::error_code gone;
      links_left = refuse_planted_links(folder / fs::read_symlink(entry, gone), links_left);
    }
    folder = entry;
  }
  return links_left;
}

// Another user's link or pipe could pass what is written to that user.
void require_trusted_entry(const fs::path& path) {
  refuse_planted_links(path);
  const std::optional<FileStatus> entry = status_of_entry(path);
  if (entry && !is_trusted(*entry)) throw_foreign(path, *entry);
}

// By descriptor, so that nothing can be swapped between the check and the change.
void close_to_others(int opened, const fs::path& path, const FileStatus& status, mode_t mode) {
  if (!is_own(status)) throw_foreign(path, status);
  if ((status.st_mode & 0777) != mode && ::fchmod(opened, mode) != 0) throw_file_error(path, errno);
}

int open_or_throw(const fs::path& path, int flags) {
  const int opened = ::open(path.c_str(), flags | O_CLOEXEC, private_file_mode);
  if (opened < 0) throw_file_error(path, errno);
  return opened;
}

FileStatus status_of_opened(int opened, const fs::path& path) {
  FileStatus status{};
  if (::fstat(opened, &status) != 0) throw_file_error(path, errno);
  return status;
}

}  // namespace

void require_own(const fs::path& path) {
  require_trusted_entry(path);
  FileStatus status{};
  if (::stat(path.c_str(), &status) == 0 && !is_own(status)) throw_foreign(path, status);
}

void make_private(const fs::path& path) {
  const std::optional<FileStatus> status = status_of_entry(path);
  if (!status || !is_own(*status) || S_ISLNK(status->st_mode)) return;
  const mode_t mode = S_ISDIR(status->st_mode) ? private_folder_mode : private_file_mode;
  if ((status->st_mode & 0777) != mode) ::chmod(path.c_str(), mode);
}

void make_private_folders(const fs::path& folder) {
  refuse_planted_links(folder);
  fs::path so_far;
  for (const fs::path& name : folder) {
    so_far /= name;
    if (status_of_entry(so_far)) continue;
    if (::mkdir(so_far.c_str(), private_folder_mode) == 0) {
      make_private(so_far);
    } else if (errno != EEXIST) {
      throw_file_error(folder, errno);
    }
  }
}

void claim_private_folder(const fs::path& folder) {
  make_private_folders(folder);
  require_own(folder);
  const int opened = open_or_throw(folder, O_RDONLY | O_DIRECTORY);
  const absl::Cleanup closing = [opened] { ::close(opened); };
  close_to_others(opened, folder, status_of_opened(opened, folder), private_folder_mode);
}

int open_private_file(const fs::path& file) {
  require_trusted_entry(file);
  // O_EXCL follows no link that was planted since the check.
  const int opened = open_or_throw(file, O_WRONLY | O_CREAT | (status_of_entry(file) ? 0 : O_EXCL));
  absl::Cleanup closing = [opened] { ::close(opened); };
  const FileStatus status = status_of_opened(opened, file);
  if (S_ISREG(status.st_mode)) {
    close_to_others(opened, file, status, private_file_mode);
    if (::ftruncate(opened, 0) != 0) throw_file_error(file, errno);
  }
  std::move(closing).Cancel();
  return opened;
}

void write_private_file(const fs::path& file, std::string_view text) {
  const int opened = open_private_file(file);
  absl::Cleanup closing = [opened] { ::close(opened); };
  while (!text.empty()) {
    const ssize_t written = ::write(opened, text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_file_error(file, errno);
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  std::move(closing).Cancel();
  if (::close(opened) != 0) throw_file_error(file, errno);
}

}  // namespace weir::inline base
