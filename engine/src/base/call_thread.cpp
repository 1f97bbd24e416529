#include "base/call_thread.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace weir::inline base {

struct CallThread::Queue {
  // An empty call ends the thread.
  void push(absl::AnyInvocable<void()> call) {
    const std::scoped_lock lock(mutex);
    calls.push_back(std::move(call));
    has_call.notify_one();
  }

  absl::AnyInvocable<void()> pop() {
    std::unique_lock lock(mutex);
    has_call.wait(lock, [this] { return !calls.empty(); });
    absl::AnyInvocable<void()> call = std::move(calls.front());
    calls.pop_front();
    return call;
  }

  std::mutex mutex;
  std::condition_variable has_call;
  std::deque<absl::AnyInvocable<void()>> calls;
};

CallThread::~CallThread() {
  if (queue_) queue_->push(nullptr);
}

void CallThread::post(absl::AnyInvocable<void()> call) {
  if (!queue_) {
    auto queue = std::make_shared<Queue>();
    std::thread([queue] {
      while (absl::AnyInvocable<void()> next = queue->pop()) next();
    }).detach();
    queue_ = std::move(queue);
  }
  queue_->push(std::move(call));
}

}  // namespace weir::inline base
