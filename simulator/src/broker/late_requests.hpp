#pragma once

#include <deque>
#include <functional>

#include "kernel/scheduler.hpp"

namespace weir::broker {

// Requests that are on their way, though whoever sent them has died or timed out. Each arrives in a
// turn of its own, in the order sent.
class LateRequests {
 public:
  LateRequests(kernel::Scheduler& scheduler, kernel::Process& brokers)
      : arrive_(scheduler, &brokers, [this] { arrive(); }) {}

  void add(std::function<void()> request) {
    requests_.push_back(std::move(request));
    arrive_.post();
  }

 private:
  void arrive() {
    requests_.front()();
    requests_.pop_front();
    if (!requests_.empty()) arrive_.post();
  }

  std::deque<std::function<void()>> requests_;
  kernel::Event arrive_;
};

}  // namespace weir::broker
