#include "document/input_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "document/error.hpp"
#include "document/limits.hpp"

namespace weir::document {
namespace {

constexpr unsigned chunk_bytes = 1U << 16;

[[noreturn]] void throw_system_error(int code) {
  throw ScenarioError("cannot be read: " + std::generic_category().message(code));
}

gzFile open(const std::filesystem::path& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  if (file == nullptr) throw_system_error(errno);
  return file;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : file_(open(path), &gzclose) {
  std::error_code ignored;
  if (is_directory(path, ignored)) throw ScenarioError("is a directory, not a file");
  if (is_regular_file(path, ignored)) size_on_disk_ = file_size(path, ignored);
}

std::string InputFile::read_all(std::size_t max_bytes) {
  do {
    if (std::max<std::uintmax_t>(size_on_disk_, buffer_.size()) > max_bytes)
      throw ScenarioError(
          fmt::format("is larger than the limit of {} MiB{}", max_bytes >> 20, how_to_raise));
  } while (read_more());
  return std::exchange(buffer_, {});
}

std::optional<std::string_view> InputFile::read_line(std::size_t max_bytes) {
  std::size_t end = buffer_.find('\n', consumed_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > max_bytes) {
      throw ScenarioError(fmt::format("a line is longer than the limit of {} MiB{}",
                                      max_bytes >> 20, how_to_raise));
    }
    if (!read_more()) {
      if (buffer_.empty()) return std::nullopt;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', searched);
  }
  const std::size_t start = std::exchange(consumed_, end + 1);
  return std::string_view(buffer_).substr(start, end - start);
}

bool InputFile::read_more() {
  const std::size_t size = buffer_.size();
  buffer_.resize(size + chunk_bytes);
  const int count = gzread(file_.get(), &buffer_[size], chunk_bytes);
  const int system_error = errno;
  buffer_.resize(size + static_cast<std::size_t>(std::max(count, 0)));

  // A file that was cut short looks like a whole one unless zlib is asked after each read.
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw_system_error(system_error);
  if (status != Z_OK) throw ScenarioError("its gzip data is damaged or cut short");
  return count > 0;
}

}  // namespace weir::document
