#include "loops/loop_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace weir::loops {

void LoopSystem::resume() {
  begin_call();
  slept_ = {};
  sleeps_ = 0;
}

std::int64_t LoopSystem::answer(kernel::SystemCall call) {
  const std::uint32_t bit = 1U << static_cast<unsigned>(call);
  if ((std::exchange(calls_made_, calls_made_ | bit) & bit) == 0)
    activity_.system_uses.insert(fmt::format("service '{}' {}", service_, in_words(call)));
  return VirtualSystem::answer(call);
}

void LoopSystem::sleep(std::chrono::nanoseconds time) {
  VirtualSystem::sleep(time);
  // By now it waits for something that only the others can bring about.
  constexpr std::int64_t most_sleeps_in_a_turn = 1000;
  if (++sleeps_ > most_sleeps_in_a_turn) process_.idle(Duration(1));
}

void LoopSystem::pass(Duration time) {
  slept_ += time;
  process_.hang(slept_);
  activity_.longest_timeout = std::max(activity_.longest_timeout, slept_);
}

}  // namespace weir::loops
