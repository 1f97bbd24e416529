#include "production/system.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <random>

namespace weir::production {
namespace {

template <class SourceClock>
Timestamp millis_now() {
  return std::chrono::duration_cast<Duration>(SourceClock::now().time_since_epoch()).count();
}

LogLevel level_of(Severity severity) {
  if (severity == Severity::info) return LogLevel::info;
  return severity == Severity::error ? LogLevel::error : LogLevel::warning;
}

void log_to_stderr(LogLevel level, std::string_view message) {
  constexpr auto labels = std::to_array<std::string_view>({"info", "warning", "error"});
  const Timestamp now = SystemClock().wall();
  // One write for the line, so that it mixes with no other.
  const std::string line =
      fmt::format("{:%FT%T}.{:03}Z {}: {}\n", fmt::gmtime(static_cast<std::time_t>(now / 1000)),
                  now % 1000, labels.at(static_cast<std::size_t>(level)), message);
  std::fputs(line.c_str(), stderr);
}

template <class Listener, class... Arguments>
void tell(const Listener& listener, const Arguments&... arguments) {
  try {
    if (listener) listener(arguments...);
  } catch (...) {  // NOLINT(bugprone-empty-catch): one who only listens must not stop the work
  }
}

}  // namespace

Timestamp SystemClock::wall() { return millis_now<std::chrono::system_clock>(); }
Timestamp SystemClock::steady() { return millis_now<std::chrono::steady_clock>(); }

std::uint64_t SystemEntropy::next() {
  std::random_device device;
  const std::uint64_t high = device();
  return high << 32 | device();
}

void Announcer::write(Severity severity, std::string_view message) {
  const std::scoped_lock lock(log_mutex_);
  if (listeners_.log && !closed_) {
    tell(listeners_.log, level_of(severity), message);
  } else {
    log_to_stderr(level_of(severity), message);
  }
}

void Announcer::announce(ApplicationState from, ApplicationState to) {
  if (!closed_) tell(listeners_.state, from, to);
}

void Announcer::announce(const RestoreProgress& progress) {
  if (!closed_) tell(listeners_.restore, progress);
}

void StateQueue::push(Change change) {
  const std::scoped_lock lock(mutex_);
  changes_.push_back(change);
  pushed_.notify_one();
}

std::optional<StateQueue::Change> StateQueue::pop(Duration timeout) {
  std::unique_lock lock(mutex_);
  if (!pushed_.wait_for(lock, timeout, [this] { return !changes_.empty(); })) return std::nullopt;
  const Change change = changes_.front();
  changes_.pop_front();
  return change;
}

void ActorLog::counted(Cause cause, std::int64_t count) {
  while (count % 10 == 0) count /= 10;
  if (count == 1) announcer_.write(Severity::warning, prefix_ + line(cause, "so far"));
}

void ActorLog::log_totals() const {
  for (const std::string& total : lines()) announcer_.write(Severity::warning, prefix_ + total);
}

}  // namespace weir::production
