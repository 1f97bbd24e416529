#include "kernel/virtual_system.hpp"

#include <algorithm>
#include <utility>

namespace weir::kernel {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Keeps all sums within the 292 years that 64 bits of nanoseconds hold.
constexpr Duration latest_time = std::chrono::years(190);
constexpr nanoseconds most_ahead = std::chrono::years(80);

nanoseconds in_nanos(Timestamp time) { return std::min(Duration(time), latest_time); }

}  // namespace

std::int64_t VirtualSystem::answer(SystemCall call) {
  if (!reads_clock(call)) return static_cast<std::int64_t>(random_.next());
  catch_up();
  // Work takes no virtual time, so a loop that waits for the clock must move it, ever faster.
  constexpr std::int64_t most_free_reads = 2000;
  if (++reads_ > most_free_reads) move_on(nanoseconds(reads_ - most_free_reads));
  const nanoseconds now = now_;
  // Two readings differ, as real ones do, and still agree with the engine's milliseconds.
  if (reads_ <= most_free_reads && now_ % 1ms < 999us && call != SystemCall::time) now_ += 1us;
  if (call == SystemCall::steady_clock) return (now + uptime_).count();
  return std::max(now + in_nanos(clock_.wall()) - in_nanos(clock_.steady()), 0ns).count();
}

void VirtualSystem::sleep(nanoseconds time) {
  catch_up();
  note_progress();
  move_on(std::min<nanoseconds>(time, std::chrono::years(1)));
}

void VirtualSystem::catch_up() { now_ = std::max(now_, in_nanos(clock_.steady())); }

void VirtualSystem::move_on(nanoseconds time) {
  now_ = std::min<nanoseconds>(now_ + time, latest_time);
  not_passed_ += time;
  const auto whole = std::chrono::floor<Duration>(not_passed_);
  not_passed_ -= whole;
  if (whole.count() > 0) pass(whole);
}

// Seeds take turns at pauses of up to 10 ms, 10 s, 3 hours and 4 months.
Variation::Variation(std::uint64_t seed)
    : random_(seed),
      longest_pause_(std::int64_t{10'000'000} << (10 * (seed % 4))),
      ahead_(random_.between(0, most_ahead.count() * 3 / 4)) {}

std::int64_t Variation::vary(SystemCall call, std::int64_t answer) {
  if (!reads_clock(call)) return static_cast<std::int64_t>(random_.next());
  const std::int64_t most = std::exchange(in_new_call_, false) ? longest_pause_ : 2'000'000;
  ahead_ = std::min(ahead_ + random_.between(0, most), most_ahead.count());
  return answer + ahead_;
}

}  // namespace weir::kernel
