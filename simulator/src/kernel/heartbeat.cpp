#include "kernel/heartbeat.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <utility>

#include "kernel/shared_memory.hpp"
#include "kernel/system.hpp"

namespace weir::kernel {
namespace {

// Ignored by default, and hardly used.
constexpr int say_where = SIGURG;
constexpr std::string_view blocks =
    " blocks: it uses no processor time, and does not return. Does it wait for a lock, a future, a "
    "condition or I/O?";

Heartbeat* own_heartbeat = nullptr;
// Only the thread that simulates beats.
thread_local bool beats = false;
std::uint64_t pieces_of_user_code = 0;

[[noreturn]] void end_with(std::initializer_list<std::string_view> words) {
  char* next = own_heartbeat->last_words.data();
  const char* const end = &own_heartbeat->last_words.back();
  for (const std::string_view part : words)
    next += part.copy(next, static_cast<std::size_t>(end - next));
  _exit(1);
}

void end_as_blocked(int /*signal*/) {
  const std::string_view caller = current_system() != nullptr ? current_system()->caller() : "";
  if (caller.empty()) end_with({"a function", blocks});
  end_with({"the code of '", caller, "'", blocks});
}

std::chrono::nanoseconds processor_time_of(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

bool all_threads_sleep(pid_t process) {
  std::error_code error;
  bool any = false;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), error);
       thread != std::filesystem::directory_iterator(); thread.increment(error)) {
    std::string status;
    std::getline(std::ifstream(thread->path() / "stat"), status);
    // The state follows the thread's name.
    const std::size_t name_end = status.rfind(')');
    if (name_end == std::string::npos || status.compare(name_end, 3, ") S") != 0) return false;
    any = true;
  }
  return any;
}

}  // namespace

BlockWatch::BlockWatch() : heartbeat_(share_with_children<Heartbeat>()) {}

void BlockWatch::beat_from_here() const {
  own_heartbeat = heartbeat_.get();
  beats = true;
}

void BlockWatch::look_at(pid_t child) {
  const auto now = std::chrono::steady_clock::now();
  if (now - looked_at_ < interval) return;
  // The parent may have been stopped meanwhile, and the child with it.
  const auto passed =
      std::min<std::chrono::nanoseconds>(now - std::exchange(looked_at_, now), 4 * interval);
  if (asked_to_end_at_) {
    if (now - *asked_to_end_at_ > std::chrono::seconds(1)) ::kill(child, SIGKILL);
    return;
  }
  const std::chrono::milliseconds allowed(heartbeat_->patience);
  const std::uint64_t piece = heartbeat_->in_user_code;
  if (std::exchange(piece_, piece) != piece || piece == 0 || allowed.count() == 0) {
    asleep_for_ = {};
    return;
  }
  // A loop that polls with a timeout uses a little.
  const std::chrono::nanoseconds used = processor_time_of(child);
  const bool idle = used - std::exchange(processor_time_, used) < passed / 20;
  asleep_for_ = idle && all_threads_sleep(child) ? asleep_for_ + passed : asleep_for_.zero();
  if (asleep_for_ < allowed) return;
  asked_to_end_at_ = now;
  ::kill(child, say_where);
}

std::optional<std::string> BlockWatch::hang() const {
  if (heartbeat_->last_words.front() != '\0') return heartbeat_->last_words.data();
  if (asked_to_end_at_) return fmt::format("a function{}", blocks);
  return std::nullopt;
}

std::uint64_t beat(bool in_user_code) {
  if (!beats) return 0;
  const std::uint64_t earlier = own_heartbeat->in_user_code.load(std::memory_order_relaxed);
  restore_beat(in_user_code ? ++pieces_of_user_code : 0);
  return earlier;
}

void restore_beat(std::uint64_t earlier) {
  if (beats) own_heartbeat->in_user_code.store(earlier, std::memory_order_relaxed);
}

void set_patience(std::chrono::milliseconds time) {
  if (beats && own_heartbeat->patience.exchange(time.count()) == 0)
    std::signal(say_where, end_as_blocked);
}

std::chrono::milliseconds patience() {
  return std::chrono::milliseconds(beats ? own_heartbeat->patience.load() : 0);
}

void give_up(std::string_view why) {
  if (beats) end_with({why});
}

}  // namespace weir::kernel
