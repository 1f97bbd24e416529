// Defines the libraries' functions for time, randomness and sleep in the program itself, where they
// also take the calls of shared libraries. Outside a SystemScope each just calls the real one.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>
#include <span>
#include <utility>

#include "kernel/heartbeat.hpp"
#include "kernel/system.hpp"
#include "weir/random.hpp"

// Weak, since glibc has it only from 2.32.
extern "C" [[gnu::weak]] char __libc_single_threaded;  // NOLINT(bugprone-reserved-identifier)

namespace weir::kernel {
namespace {

using Nanos = std::chrono::nanoseconds;

thread_local System* threads_system = nullptr;
// The last answers of the two clocks, from which this thread has worked out any deadline.
thread_local Nanos last_steady{0};
thread_local Nanos last_wall{0};
std::atomic<bool> drew_entropy = false;

void* find_next(const char* name) { return dlsym(RTLD_NEXT, name); }

// ThreadSanitizer has to see a wait release its mutex. And before glibc 2.36, dlsym() finds the
// condition variables of 2002.
void* find_next_wait(const char* name) {
  std::array<char, 64> intercepted{"__interceptor_"};
  std::strncat(intercepted.data(), name, 40);
  if (void* found = dlsym(RTLD_DEFAULT, intercepted.data())) return found;
  if (void* found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")) return found;
  return find_next(name);
}

// The function that `ours` hides. It takes no lock, since an allocator may call it as it starts.
template <auto ours>
auto real(const char* name, void* (*find)(const char*) = find_next) {
  static constinit std::atomic<void*> found = nullptr;
  if (found.load(std::memory_order_relaxed) == nullptr)
    found.store(find(name), std::memory_order_relaxed);
  return reinterpret_cast<decltype(ours)>(found.load(std::memory_order_relaxed));
}

std::int64_t ask(SystemCall call) {
  System* const system = threads_system;
  const SystemScope harness(nullptr);
  const std::int64_t answer = system->answer(call);
  if (reads_clock(call))
    (call == SystemCall::steady_clock ? last_steady : last_wall) = Nanos(answer);
  return answer;
}

void sleep_virtually(Nanos time) {
  System* const system = threads_system;
  const SystemScope harness(nullptr);
  if (time.count() > 0) system->sleep(time);
}

// Whether the simulation answers this draw.
bool draws_virtually() {
  if (!drew_entropy.load(std::memory_order_relaxed)) drew_entropy = true;
  return threads_system != nullptr;
}

void fill(SystemCall call, void* buffer, std::size_t size) {
  Random bits(static_cast<std::uint64_t>(ask(call)));
  for (std::byte& byte : std::span(static_cast<std::byte*>(buffer), size))
    byte = static_cast<std::byte>(bits.next());
}

// Processor time stays real. So does the coarse monotonic clock, which jemalloc reads in malloc().
std::optional<SystemCall> simulated_as(clockid_t clock) {
  if (threads_system == nullptr) return std::nullopt;
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
    return SystemCall::system_clock;
  if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME)
    return SystemCall::steady_clock;
  return std::nullopt;
}

constexpr std::int64_t nanos_per_second = 1'000'000'000;

timespec to_timespec(Nanos time) {
  return {.tv_sec = time.count() / nanos_per_second, .tv_nsec = time.count() % nanos_per_second};
}

Nanos to_nanos(const timespec& time) {
  constexpr std::int64_t most_seconds = 8'000'000'000;
  return Nanos((std::clamp<std::int64_t>(time.tv_sec, 0, most_seconds) * nanos_per_second) +
               time.tv_nsec);
}

Nanos time_until(clockid_t clock, const timespec& deadline) {
  const Nanos now = simulated_as(clock) == SystemCall::steady_clock ? last_steady : last_wall;
  return std::max(to_nanos(deadline) - now, Nanos(0));
}

// A simulated deadline means nothing to the kernel. Where another thread could end the wait, it
// lasts as long in real time; otherwise it is a sleep. `wait` returns whether it timed out.
template <class Wait>
bool times_out(clockid_t clock, const timespec& deadline, const Wait& wait) {
  const Nanos left = time_until(clock, deadline);
  {
    const bool alone = &__libc_single_threaded != nullptr && __libc_single_threaded != 0;
    System* const system = std::exchange(threads_system, nullptr);
    timespec now{};
    clock_gettime(clock, &now);
    const bool timed_out = wait(to_timespec(
        alone ? Nanos(0) : to_nanos(now) + std::min<Nanos>(left, std::chrono::days(1))));
    threads_system = system;
    if (!timed_out) return false;
  }
  sleep_virtually(left);
  return true;
}

template <class Wait>
int wait_on_condition(clockid_t clock, const timespec& deadline, const Wait& wait) {
  int result = 0;
  times_out(clock, deadline, [&](const timespec& until) {
    result = wait(&until);
    return result == ETIMEDOUT;
  });
  return result;
}

}  // namespace

SystemScope::SystemScope(System* system)
    : enclosing_(std::exchange(threads_system, system)), enclosing_beat_(beat(system != nullptr)) {}

SystemScope::~SystemScope() {
  threads_system = enclosing_;
  restore_beat(enclosing_beat_);
}

System* current_system() { return threads_system; }

bool entropy_was_drawn() { return drew_entropy; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// Those that sanitizers intercept are not weak, or clang's weak interceptors would be linked.
#pragma GCC visibility push(default)
extern "C" {

int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const std::optional<SystemCall> call = simulated_as(clock);
  if (!call) return real<clock_gettime>("clock_gettime")(clock, now);
  *now = to_timespec(Nanos(ask(*call)));
  return 0;
}

int gettimeofday(timeval* now, void* zone) noexcept {
  if (threads_system == nullptr) return real<gettimeofday>("gettimeofday")(now, zone);
  const timespec exact = to_timespec(Nanos(ask(SystemCall::gettimeofday)));
  *now = {.tv_sec = exact.tv_sec, .tv_usec = exact.tv_nsec / 1000};
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

time_t time(time_t* copy) noexcept {
  if (threads_system == nullptr) return real<time>("time")(copy);
  const time_t now = ask(SystemCall::time) / nanos_per_second;
  if (copy != nullptr) *copy = now;
  return now;
}

int timespec_get(timespec* now, int base) noexcept {
  if (threads_system == nullptr || base != TIME_UTC)
    return real<timespec_get>("timespec_get")(now, base);
  *now = to_timespec(Nanos(ask(SystemCall::system_clock)));
  return base;
}

int nanosleep(const timespec* period, timespec* left) {
  if (threads_system == nullptr) return real<nanosleep>("nanosleep")(period, left);
  sleep_virtually(to_nanos(*period));
  return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* until, timespec* left) {
  if (!simulated_as(clock))
    return real<clock_nanosleep>("clock_nanosleep")(clock, flags, until, left);
  sleep_virtually((flags & TIMER_ABSTIME) != 0 ? time_until(clock, *until) : to_nanos(*until));
  return 0;
}

int usleep(useconds_t period) {
  if (threads_system == nullptr) return real<usleep>("usleep")(period);
  sleep_virtually(std::chrono::microseconds(period));
  return 0;
}

unsigned sleep(unsigned period) {
  if (threads_system == nullptr) return real<sleep>("sleep")(period);
  sleep_virtually(std::chrono::seconds(period));
  return 0;
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  const auto wait = [=](const timespec* until) {
    return real<pthread_cond_clockwait>("pthread_cond_clockwait", find_next_wait)(condition, mutex,
                                                                                  clock, until);
  };
  return simulated_as(clock) ? wait_on_condition(clock, *deadline, wait) : wait(deadline);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* deadline) {
  const auto wait = [=](const timespec* until) {
    return real<pthread_cond_timedwait>("pthread_cond_timedwait", find_next_wait)(condition, mutex,
                                                                                  until);
  };
  if (threads_system == nullptr) return wait(deadline);
  // The condition does not tell which clock it has, but the two are years apart.
  const Nanos due = to_nanos(*deadline);
  const bool is_steady = abs(due - last_steady) < abs(due - last_wall);
  return wait_on_condition(is_steady ? CLOCK_MONOTONIC : CLOCK_REALTIME, *deadline, wait);
}

ssize_t getrandom(void* buffer, size_t size, unsigned flags) {
  if (!draws_virtually()) return real<getrandom>("getrandom")(buffer, size, flags);
  fill(SystemCall::getrandom, buffer, size);
  return static_cast<ssize_t>(size);
}

int getentropy(void* buffer, size_t size) {
  if (!draws_virtually()) return real<getentropy>("getentropy")(buffer, size);
  fill(SystemCall::getentropy, buffer, size);
  return 0;
}

[[gnu::weak]] int rand() noexcept {
  if (threads_system == nullptr || threads_system->rand_is_seeded) return real<rand>("rand")();
  return static_cast<int>(ask(SystemCall::rand) & RAND_MAX);
}

[[gnu::weak]] long random() noexcept {
  if (threads_system == nullptr || threads_system->rand_is_seeded) return real<random>("random")();
  return ask(SystemCall::rand) & RAND_MAX;
}

[[gnu::weak]] void srand(unsigned seed) noexcept {
  if (threads_system != nullptr) threads_system->rand_is_seeded = true;
  real<srand>("srand")(seed);
}

[[gnu::weak]] void srandom(unsigned seed) noexcept {
  if (threads_system != nullptr) threads_system->rand_is_seeded = true;
  real<srandom>("srandom")(seed);
}

#if __GLIBC_PREREQ(2, 36)
[[gnu::weak]] std::uint32_t arc4random() noexcept {
  if (!draws_virtually()) return real<arc4random>("arc4random")();
  return static_cast<std::uint32_t>(ask(SystemCall::arc4random));
}

[[gnu::weak]] void arc4random_buf(void* buffer, size_t size) noexcept {
  if (!draws_virtually()) return real<arc4random_buf>("arc4random_buf")(buffer, size);
  fill(SystemCall::arc4random, buffer, size);
}

[[gnu::weak]] std::uint32_t arc4random_uniform(std::uint32_t count) noexcept {
  if (!draws_virtually()) return real<arc4random_uniform>("arc4random_uniform")(count);
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(ask(SystemCall::arc4random)) %
                                    std::max(count, 1U));
}
#endif

}  // extern "C"

// libstdc++ asks the processor for entropy, and the kernel to wait for a future, without libc.
// These are weak, so that a static libstdc++ still links.
#ifdef __GLIBCXX__
#define WEIR_DEVICE_DRAW "_ZNSt13random_device9_M_getvalEv"
#define WEIR_FUTURE_WAIT(name)                       \
  "_ZNSt28__atomic_futex_unsigned_base" name         \
  "EPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS" \
  "2_IlS3_ILl1ELl1000000000EEEE"
#define WEIR_WALL_WAIT WEIR_FUTURE_WAIT("19_M_futex_wait_until")
#define WEIR_STEADY_WAIT WEIR_FUTURE_WAIT("26_M_futex_wait_until_steady")

// These return false on a timeout.
using FutureWait = bool(void* self, unsigned* word, unsigned value, bool has_deadline, long seconds,
                        long nanos);
[[gnu::weak]] FutureWait wait_for_future_by_wall __asm__(WEIR_WALL_WAIT);
[[gnu::weak]] FutureWait wait_for_future_by_steady __asm__(WEIR_STEADY_WAIT);
[[gnu::weak]] unsigned draw_from_device(void* self) __asm__(WEIR_DEVICE_DRAW);

unsigned draw_from_device(void* self) {
  if (!draws_virtually()) return real<draw_from_device>(WEIR_DEVICE_DRAW)(self);
  return static_cast<unsigned>(ask(SystemCall::random_device));
}

namespace {

bool wait_for_future(FutureWait* wait, clockid_t clock, void* self, unsigned* word, unsigned value,
                     bool has_deadline, const timespec& deadline) {
  const auto timed_out = [&](const timespec& until) {
    return !wait(self, word, value, has_deadline, until.tv_sec, until.tv_nsec);
  };
  if (threads_system == nullptr || !has_deadline) return !timed_out(deadline);
  return !times_out(clock, deadline, timed_out);
}

}  // namespace

bool wait_for_future_by_wall(void* self, unsigned* word, unsigned value, bool has_deadline,
                             long seconds, long nanos) {
  return wait_for_future(real<wait_for_future_by_wall>(WEIR_WALL_WAIT), CLOCK_REALTIME, self, word,
                         value, has_deadline, {seconds, nanos});
}

bool wait_for_future_by_steady(void* self, unsigned* word, unsigned value, bool has_deadline,
                               long seconds, long nanos) {
  return wait_for_future(real<wait_for_future_by_steady>(WEIR_STEADY_WAIT), CLOCK_MONOTONIC, self,
                         word, value, has_deadline, {seconds, nanos});
}
#endif
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace weir::kernel
