#include "shared/retries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace weir::shared {
namespace {

constexpr Duration first_retry_pause{100};
constexpr Duration longest_retry_pause{5'000};
// After this long, a failure in the same place counts as a new one.
constexpr Duration streak_gap = std::chrono::minutes(1);

}  // namespace

void Retries::note(const operators::RetriableFailure& failure) {
  note(streaks_[{failure.task(), failure.input()}], failure.offset(), failure.what(),
       Severity::recovery);
}

void Retries::note_any(const operators::ProcessingError& error) {
  Streak& streak = other_streaks_[error.what()];
  note(streak, -1, error.what(), Severity::warning);
  std::erase_if(other_streaks_, [&](const auto& entry) {
    return after(entry.second.last, streak_gap) < streak.last;
  });
}

void Retries::note(Streak& streak, Offset offset, std::string_view failure, Severity severity) {
  const Timestamp now = clock_.steady();
  if (streak.pause.count() == 0 || streak.offset != offset ||
      now > after(streak.last, streak_gap)) {
    streak = {offset, now, now, first_retry_pause};
    logger_.write(severity, fmt::format("{}; trying again", failure));
  } else if (now >= after(streak.first, limit_)) {
    throw operators::ProcessingError(fmt::format(
        "{}. That did not pass within {} ms (task.timeout.ms)", failure, limit_.count()));
  } else {
    streak.last = now;
    streak.pause = std::min(2 * streak.pause, longest_retry_pause);
  }
  resume_at_ = after(now, streak.pause);
}

bool Retries::paused() {
  if (resume_at_ != never && clock_.steady() >= resume_at_) resume_at_ = never;
  return resume_at_ != never;
}

}  // namespace weir::shared
