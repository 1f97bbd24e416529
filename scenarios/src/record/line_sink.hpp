#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct gzFile_s;

namespace weir::record {

// A file that gets its name only once it is complete, so a recording that fails destroys no earlier
// one.
class DraftFile {
 public:
  // Throws UsageError if it cannot be made. A name that ends in .gz is compressed.
  explicit DraftFile(std::filesystem::path path);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  void write(std::string_view text);
  void publish();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;
  gzFile_s* file_ = nullptr;
};

// Lines that stay in a scenario while they are few, and are otherwise streamed to a side file.
class LineSink {
 public:
  explicit LineSink(std::filesystem::path side_file) : side_file_(std::move(side_file)) {}

  void add(std::string line);
  std::int64_t count() const { return count_; }

  bool spilled() const { return file_ != nullptr; }
  const std::vector<std::string>& held() const { return held_; }
  std::string file_name() const { return side_file_.filename().string(); }
  void publish();

 private:
  std::filesystem::path side_file_;
  std::vector<std::string> held_;
  std::size_t held_bytes_ = 0;
  std::unique_ptr<DraftFile> file_;
  std::int64_t count_ = 0;
};

}  // namespace weir::record
