#include "adapters/kafka/rdkafka/log_sink.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <syslog.h>

#include <utility>

namespace weir::kafka {
namespace {

constexpr std::chrono::seconds window{30};
constexpr std::size_t max_lines_per_window = 20;

}  // namespace

LogSink::LogSink(Logger* logger, std::vector<std::string> secrets)
    : secrets_(std::move(secrets)), logger_(logger) {}

void LogSink::write(int level, std::string_view client, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (logger_ == nullptr || (level < LOG_DEBUG && !admit(text))) return;
  // What stops the work reaches the engine as a Status, so nothing here ranks as an error.
  logger_->write(level <= LOG_WARNING ? Severity::warning : Severity::info,
                 fmt::format("kafka client {}: {}", client, redact(text)));
}

std::string LogSink::redact(std::string_view text) const {
  std::string result(text);
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "[redacted]"}}, &result);
  return result;
}

void LogSink::close() {
  const std::scoped_lock lock(mutex_);
  logger_ = nullptr;
}

bool LogSink::admit(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (now >= window_end_) {
    window_end_ = now + window;
    written_in_window_.clear();
  }
  // Reports of one failure differ only in an ending such as "(after 2ms in state CONNECT)".
  const std::string_view gist = text.substr(0, text.find(" (after "));
  return written_in_window_.size() < max_lines_per_window &&
         written_in_window_.emplace(gist).second;
}

}  // namespace weir::kafka
