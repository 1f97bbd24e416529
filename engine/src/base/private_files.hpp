// Files and folders that only their owner can use, whatever the umask. All that Weir writes is made
// through these, since it may hold a user's records. None follows a link that another user may have
// planted, and each throws FileError.
#pragma once

#include <filesystem>
#include <string_view>

#include "weir/errors.hpp"

namespace weir::inline base {

// Its text names the path and the cause.
class FileError : public Error {
 public:
  using Error::Error;
};

// Refuses what belongs to another user. It changes nothing, and `path` need not exist.
void require_own(const std::filesystem::path& path);
// Closes what exists to other users, if it is this user's. It follows no link, and never throws.
void make_private(const std::filesystem::path& path);

// Makes those of `folder` and its parents that are missing, and leaves the others as they are.
void make_private_folders(const std::filesystem::path& folder);
// The same, but `folder` must be this user's, and becomes private also if it exists.
void claim_private_folder(const std::filesystem::path& folder);

// Makes or empties the file, and gives a descriptor to write to. A device or a pipe stays as it is.
int open_private_file(const std::filesystem::path& file);
void write_private_file(const std::filesystem::path& file, std::string_view text);

}  // namespace weir::inline base
