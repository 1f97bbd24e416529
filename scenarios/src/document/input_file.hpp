#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace weir::document {

// Reads a file that may be gzipped. A failure throws ScenarioError with the cause but not the path.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  std::string read_all(std::size_t max_bytes);
  // The next line without its '\n', valid until the next call; nothing at the end of the file.
  std::optional<std::string_view> read_line(std::size_t max_bytes);

 private:
  // Appends to the buffer. False at the end of the file.
  bool read_more();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uintmax_t size_on_disk_ = 0;
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace weir::document
