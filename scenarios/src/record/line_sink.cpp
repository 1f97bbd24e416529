#include "record/line_sink.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/private_files.hpp"
#include "base/usage_error.hpp"

namespace weir::record {
namespace {

constexpr std::size_t most_held_lines = 1'000;
constexpr std::size_t most_held_bytes = std::size_t{1} << 20;

}  // namespace

DraftFile::DraftFile(std::filesystem::path path)
    : path_(std::move(path)), draft_(path_.string() + ".part") {
  std::error_code ignored;
  // A device or a pipe would be replaced, and not written to.
  if (path_.filename().empty() || (exists(path_, ignored) && !is_regular_file(path_, ignored)))
    throw UsageError(fmt::format("'{}' cannot be written: it is no regular file", path_.string()));
  try {
    require_own(path_);
    const int draft = open_private_file(draft_);
    file_ = gzdopen(draft, path_.extension() == ".gz" ? "wb1" : "wbT");
    if (file_ == nullptr) ::close(draft);
  } catch (const FileError& error) {
    throw UsageError(error.what());
  }
  if (file_ == nullptr) fail();
}

DraftFile::~DraftFile() {
  if (file_ != nullptr) gzclose(file_);
  std::error_code ignored;
  std::filesystem::remove(draft_, ignored);
}

void DraftFile::write(std::string_view text) {
  if (gzfwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void DraftFile::publish() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) fail();
  std::filesystem::rename(draft_, path_);
}

void DraftFile::fail() const {
  throw UsageError(fmt::format("{} cannot be written: {}", path_.string(),
                               std::generic_category().message(errno)));
}

void LineSink::add(std::string line) {
  ++count_;
  held_bytes_ += line.size();
  held_.push_back(std::move(line));
  if (!file_ && held_.size() <= most_held_lines && held_bytes_ <= most_held_bytes) return;
  if (!file_) file_ = std::make_unique<DraftFile>(side_file_);
  for (const std::string& each : held_) file_->write(each + '\n');
  held_.clear();
}

void LineSink::publish() {
  if (file_) file_->publish();
}

}  // namespace weir::record
