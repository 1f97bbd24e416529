// The clocks, randomness and sleeps that users' code gets from the C and C++ libraries.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace weir::kernel {

enum class SystemCall : std::uint8_t {
  steady_clock,
  system_clock,
  time,
  gettimeofday,
  random_device,
  getrandom,
  getentropy,
  arc4random,
  rand,
};

constexpr bool reads_clock(SystemCall call) { return call < SystemCall::random_device; }

// As in "reads system_clock".
constexpr std::string_view in_words(SystemCall call) {
  constexpr auto words = std::to_array<std::string_view>(
      {"reads steady_clock", "reads system_clock", "reads time()", "reads gettimeofday()",
       "draws from random_device", "draws from getrandom()", "draws from getentropy()",
       "draws from arc4random()", "draws from rand()"});
  return words.at(static_cast<std::size_t>(call));
}

// Answers in place of the operating system.
class System {
 public:
  virtual ~System() = default;
  // Nanoseconds since the clock's origin, or 64 random bits. It must not throw.
  virtual std::int64_t answer(SystemCall call) = 0;
  virtual void sleep(std::chrono::nanoseconds time) = 0;
  // Whose code runs now, or empty. A signal handler calls this.
  virtual std::string_view caller() const { return {}; }

  // Once code has called srand(), rand() owes it that seed's sequence.
  bool rand_is_seeded = false;
};

// While it lives, `system` answers this thread's calls; see libc_calls.cpp. Null gives them back to
// the operating system.
class SystemScope {
 public:
  explicit SystemScope(System* system);
  ~SystemScope();
  SystemScope(const SystemScope&) = delete;
  SystemScope& operator=(const SystemScope&) = delete;

 private:
  System* enclosing_;
  std::uint64_t enclosing_beat_;
};

// This thread's, or null.
System* current_system();

// Whether any code in this process has drawn entropy, simulated or not. It may have seeded a
// generator that no replay can wind back.
bool entropy_was_drawn();

}  // namespace weir::kernel
