#pragma once

#include <future>
#include <thread>
#include <type_traits>
#include <utility>

namespace weir::kafka {

// Bounds a librdkafka call that has no dependable timeout. Unlike std::async's, the future may be
// dropped without waiting, so `call` must own all that it uses. `call` is destroyed before the
// future is ready.
template <class Call>
std::future<std::invoke_result_t<Call>> run_detached(Call call) {
  std::packaged_task<std::invoke_result_t<Call>()> task(
      [call = std::move(call)]() mutable { return Call(std::move(call))(); });
  auto future = task.get_future();
  std::thread(std::move(task)).detach();
  return future;
}

}  // namespace weir::kafka
