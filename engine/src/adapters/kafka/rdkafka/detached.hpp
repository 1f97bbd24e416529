#pragma once

#include <future>
#include <thread>
#include <type_traits>
#include <utility>

namespace weir::kafka {

// Bounds a librdkafka call that has no dependable timeout. Unlike std::async's, the future may be
// dropped without waiting, so `call` must own all that it uses. It lets go of that before the
// future is ready.
template <class Call>
std::future<std::invoke_result_t<Call>> run_detached(Call call) {
  std::promise<std::invoke_result_t<Call>> promise;
  auto future = promise.get_future();
  std::thread([promise = std::move(promise), call = std::move(call)]() mutable {
    const auto run_and_release = [&] { return Call(std::move(call))(); };
    if constexpr (std::is_void_v<std::invoke_result_t<Call>>) {
      run_and_release();
      promise.set_value();
    } else {
      auto result = run_and_release();
      promise.set_value(std::move(result));
    }
  }).detach();
  return future;
}

}  // namespace weir::kafka
