// How a parent tells that its child hangs in a user's code, and learns where.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir::kernel {

// Lives in memory that the two share.
struct Heartbeat {
  // Changes each time that user code is entered, and is 0 outside it.
  std::atomic<std::uint64_t> in_user_code = 0;
  // How long the child may be stuck; 0 for as long as it likes.
  std::atomic<std::chrono::milliseconds::rep> patience = 0;
  // What it says of its hang, as it ends.
  std::array<char, 400> last_words{};
};

// The parent's side.
class BlockWatch {
 public:
  static constexpr std::chrono::milliseconds interval{50};

  BlockWatch();

  // For the child, after the fork.
  void beat_from_here() const;
  // Ends the child once all of its threads have slept, in one piece of user code, for as long as
  // its patience. A thread that waits for a processor, a disk or a debugger is not asleep.
  void look_at(pid_t child);
  // Why the child has hung, if it has blocked or given up.
  std::optional<std::string> hang() const;

 private:
  std::shared_ptr<Heartbeat> heartbeat_;
  std::chrono::steady_clock::time_point looked_at_;
  std::uint64_t piece_ = 0;
  std::chrono::nanoseconds processor_time_{0};
  std::chrono::nanoseconds asleep_for_{0};
  std::optional<std::chrono::steady_clock::time_point> asked_to_end_at_;
};

// The child's side. These do nothing in a process that has no such parent.

// Says that a new piece of user code begins, or a piece of Weir's own. Returns what to restore
// after.
std::uint64_t beat(bool in_user_code);
void restore_beat(std::uint64_t earlier);
void set_patience(std::chrono::milliseconds time);
// 0 unless set.
std::chrono::milliseconds patience();
// Ends the process as hung.
void give_up(std::string_view why);

}  // namespace weir::kernel
