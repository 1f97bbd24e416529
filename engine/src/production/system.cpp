#include "production/system.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <random>

namespace weir {
namespace {

template <class SourceClock>
Timestamp millis_now() {
  return std::chrono::duration_cast<Duration>(SourceClock::now().time_since_epoch()).count();
}

std::string_view label(Severity severity) {
  if (severity == Severity::info) return "info";
  return severity == Severity::error ? "error" : "warning";
}

}  // namespace

Timestamp SystemClock::wall() { return millis_now<std::chrono::system_clock>(); }
Timestamp SystemClock::steady() { return millis_now<std::chrono::steady_clock>(); }

std::uint64_t SystemEntropy::next() {
  std::random_device device;
  const std::uint64_t high = device();
  return high << 32 | device();
}

void StderrLogger::write(Severity severity, std::string_view message) {
  const Timestamp now = SystemClock().wall();
  // One write for the line, so that lines of different threads do not mix.
  const std::string line =
      fmt::format("{:%FT%T}.{:03}Z {}: {}\n", fmt::gmtime(static_cast<std::time_t>(now / 1000)),
                  now % 1000, label(severity), message);
  std::fputs(line.c_str(), stderr);
}

void DropLog::dropped(TaskId /*task*/, NodeId node, DropReason reason) {
  if (reason == DropReason::diverted_as_late) return;
  const std::int64_t count = ++counts_[{node, reason}];
  std::int64_t leading = count;
  while (leading % 10 == 0) leading /= 10;
  if (leading == 1) log(node, reason, count, "so far");
}

void DropLog::log_totals() const {
  for (const auto& [cause, count] : counts_) log(cause.first, cause.second, count, "in all");
}

void DropLog::log(NodeId node, DropReason reason, std::int64_t count, std::string_view when) const {
  logger_.write(Severity::warning,
                fmt::format("node '{}' dropped {} {} {}: {}", graph_.nodes[node].name, count,
                            count == 1 ? "record" : "records", when, to_string(reason)));
}

}  // namespace weir
