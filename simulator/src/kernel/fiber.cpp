#include "kernel/fiber.hpp"

#include <cxxabi.h>

#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdlib>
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
// More than the frames of a switch take, below the frame of suspend().
constexpr std::size_t switch_frames_size = std::size_t{64} << 10;

using StackAllocator = boost::context::protected_fixedsize_stack;

template <class Hook, class... Args>
void call_if_linked(Hook* hook, Args... args) {
  if (hook != nullptr) hook(args...);
}

// Not inlined: its temporary must not lie in a sanitizer's fake frame, which a switch can free.
[[gnu::noinline]] void switch_to(boost::context::fiber& other) {
  other = std::move(other).resume();
}

std::byte* top_of(const boost::context::stack_context& stack) {
  return static_cast<std::byte*>(stack.sp);
}

}  // namespace

Fiber::Fiber(std::function<void()> body)
    : body_(std::move(body)),
      stack_(StackAllocator(stack_size).allocate()),
      deepest_frame_(top_of(stack_)),
      own_() {}

Fiber::~Fiber() {
  // The frames that never returned have left their red zones behind.
  std::byte* const from = deepest_frame_ - switch_frames_size;
  call_if_linked(__asan_unpoison_memory_region, from,
                 static_cast<std::size_t>(top_of(stack_) - from));
  StackAllocator(stack_size).deallocate(stack_);
}

void Fiber::start() {
  own_ = {std::allocator_arg, boost::context::preallocated(stack_.sp, stack_.size, stack_),
          StackAllocator(stack_size),
          [this](boost::context::fiber&& caller) -> boost::context::fiber {
            caller_ = std::move(caller);
            run_body();
          }};
}

// It never returns, so that Boost leaves the stack to the destructor.
void Fiber::run_body() {
  call_if_linked(__sanitizer_finish_switch_fiber, nullptr, &caller_stack_, &caller_stack_size_);
  try {
    body_();
  } catch (...) {
    thrown_ = std::current_exception();
  }
  finished_ = true;
  suspend();
  std::abort();
}

void Fiber::resume() {
  void* fake_stack = nullptr;
  swap_exceptions();
  call_if_linked(__lsan_disable);
  call_if_linked(__sanitizer_start_switch_fiber, &fake_stack, top_of(stack_) - stack_.size,
                 stack_.size);
  // Only here, since Boost visits the new stack as it makes a fiber.
  if (!own_) start();
  switch_to(own_);
  call_if_linked(__sanitizer_finish_switch_fiber, fake_stack, nullptr, nullptr);
  call_if_linked(__lsan_enable);
  swap_exceptions();
}

void Fiber::suspend() {
  deepest_frame_ = static_cast<std::byte*>(__builtin_frame_address(0));
  void* fake_stack = nullptr;
  call_if_linked(__sanitizer_start_switch_fiber, finished_ ? nullptr : &fake_stack, caller_stack_,
                 caller_stack_size_);
  switch_to(caller_);
  call_if_linked(__sanitizer_finish_switch_fiber, fake_stack, &caller_stack_, &caller_stack_size_);
}

// A body may be suspended inside a catch block.
void Fiber::swap_exceptions() {
  std::swap(*reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()), exceptions_);
}

}  // namespace weir::kernel
