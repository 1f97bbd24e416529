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

void DropLog::counted(Cause cause, std::int64_t count) {
  while (count % 10 == 0) count /= 10;
  if (count == 1) logger_.write(Severity::warning, line(cause, "so far"));
}

void DropLog::log_totals() const {
  for (const std::string& total : lines()) logger_.write(Severity::warning, total);
}

}  // namespace weir
