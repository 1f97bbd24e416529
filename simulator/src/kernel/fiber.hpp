#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <exception>
#include <functional>

namespace weir::kernel {

// Runs blocking code on a stack of its own, a piece at a time, in the caller's thread. Destroying
// one that has not finished runs nothing more of it, not even a destructor: what it allocated is
// leaked.
class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Returns when the body calls suspend(), or ends.
  void resume();
  void suspend();

  bool finished() const { return finished_; }
  // What the body threw, if it did.
  const std::exception_ptr& thrown() const { return thrown_; }

 private:
  // The C++ runtime's record of the exceptions that a thread is handling, as the Itanium ABI has
  // it.
  struct Exceptions {
    void* caught = nullptr;
    unsigned int uncaught = 0;
  };

  void start();
  [[noreturn]] void run_body();
  void swap_exceptions();

  std::function<void()> body_;
  boost::context::stack_context stack_;
  std::byte* deepest_frame_;
  // In a union so that it is never destroyed, which would unwind the body's stack.
  union {
    boost::context::fiber own_;
  };
  boost::context::fiber caller_;
  // For AddressSanitizer, which must be told of each switch of stacks.
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_size_ = 0;
  Exceptions exceptions_;
  bool finished_ = false;
  std::exception_ptr thrown_;
};

}  // namespace weir::kernel
