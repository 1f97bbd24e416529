#include "kernel/fiber.hpp"

#include <cxxabi.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>
#include <utility>

// Weak, since the user's program may have a sanitizer whether or not this library was built with
// one. NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* to,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** from,
                                                   std::size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace weir::kernel {
namespace {

// As much as a thread has. Only the pages that are touched cost anything.
constexpr std::size_t stack_size = std::size_t{8} << 20;
constexpr std::size_t guard_size = std::size_t{64} << 10;

// makecontext() cannot pass a pointer.
thread_local Fiber* starting = nullptr;

template <class Hook, class... Args>
void call_if_linked(Hook* hook, Args... args) {
  if (hook != nullptr) hook(args...);
}

std::byte* map_stack() {
  void* memory = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mprotect(memory, guard_size, PROT_NONE);
  return static_cast<std::byte*>(memory);
}

}  // namespace

Fiber::Fiber(std::function<void()> body)
    : body_(std::move(body)), stack_(map_stack()), deepest_frame_(stack_ + stack_size) {
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_;
  own_.uc_stack.ss_size = stack_size;
  makecontext(&own_, &Fiber::enter, 0);
}

Fiber::~Fiber() {
  // The frames that never returned have left their red zones behind.
  std::byte* const from = deepest_frame_ - guard_size;
  call_if_linked(__asan_unpoison_memory_region, from,
                 static_cast<std::size_t>(stack_ + stack_size - from));
  munmap(stack_, stack_size);
}

void Fiber::enter() {
  Fiber& self = *starting;
  call_if_linked(__sanitizer_finish_switch_fiber, nullptr, &self.caller_stack_,
                 &self.caller_stack_size_);
  try {
    self.body_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  self.finished_ = true;
  self.suspend();
}

void Fiber::resume() {
  starting = this;
  void* fake_stack = nullptr;
  swap_exceptions();
  call_if_linked(__lsan_disable);
  call_if_linked(__sanitizer_start_switch_fiber, &fake_stack, stack_, stack_size);
  swapcontext(&caller_, &own_);
  call_if_linked(__sanitizer_finish_switch_fiber, fake_stack, nullptr, nullptr);
  call_if_linked(__lsan_enable);
  swap_exceptions();
}

void Fiber::suspend() {
  deepest_frame_ = static_cast<std::byte*>(__builtin_frame_address(0));
  void* fake_stack = nullptr;
  call_if_linked(__sanitizer_start_switch_fiber, finished_ ? nullptr : &fake_stack, caller_stack_,
                 caller_stack_size_);
  swapcontext(&own_, &caller_);
  call_if_linked(__sanitizer_finish_switch_fiber, fake_stack, &caller_stack_, &caller_stack_size_);
}

// A body may be suspended inside a catch block.
void Fiber::swap_exceptions() {
  std::swap(*reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()), exceptions_);
}

}  // namespace weir::kernel
