#pragma once

#include <absl/functional/any_invocable.h>

#include <future>
#include <memory>
#include <type_traits>
#include <utility>

namespace weir::inline base {

// Makes calls in turn on a thread of its own, which starts with the first and ends after the last.
// Nothing ever waits for the thread, so it can bound a call that has no dependable timeout.
class CallThread {
 public:
  CallThread() = default;
  ~CallThread();
  CallThread(const CallThread&) = delete;
  CallThread& operator=(const CallThread&) = delete;

  // `call` must own all that it uses. It is destroyed before the future is ready. Throws
  // std::system_error if no thread can be started.
  template <class Call>
  std::future<std::invoke_result_t<Call>> run(Call call) {
    std::packaged_task<std::invoke_result_t<Call>()> task(
        [call = std::move(call)]() mutable { return Call(std::move(call))(); });
    auto future = task.get_future();
    post(std::move(task));
    return future;
  }

 private:
  struct Queue;

  void post(absl::AnyInvocable<void()> call);

  std::shared_ptr<Queue> queue_;
};

}  // namespace weir::inline base
