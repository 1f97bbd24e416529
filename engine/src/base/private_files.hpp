// Files and folders that only their owner can use, whatever the umask. All that Weir writes is made
// through these, since it may hold a user's records. None follows a link that another user may have
// planted, and each throws FileError.
#pragma once

#include <filesystem>
#include <string_view>

#include "weir/errors.hpp"

namespace weir::inline base {

// The message names the path and the cause.
class FileError : public Error {
 public:
  using Error::Error;
};

// Refuses what belongs to another user. It changes nothing, and `path` need not exist.
void require_own(const std::filesystem::path& path);
// Removes other users' permissions from a path that this user owns. It follows no link, and never
// throws.
void make_private(const std::filesystem::path& path);

// Creates `folder` and its missing parents. Existing folders keep their permissions.
void make_private_folders(const std::filesystem::path& folder);
// Like make_private_folders(), but an existing `folder` must be this user's, and is made private
// too.
void claim_private_folder(const std::filesystem::path& folder);

// Makes or empties the file, and gives a descriptor to write to. A device or a pipe stays as it is.
int open_private_file(const std::filesystem::path& file);
void write_private_file(const std::filesystem::path& file, std::string_view text);

}  // namespace weir::inline base
