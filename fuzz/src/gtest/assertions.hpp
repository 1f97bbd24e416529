#pragma once

#include <gtest/gtest-spi.h>

#include <functional>
#include <memory>
#include <optional>

#include "run/scenario_run.hpp"

namespace weir::gtest {

// Makes failures of a run out of the user's assertions, of whichever kind.
class Assertions {
 public:
  // From now on GoogleTest's results come here, and not to the running test.
  void intercept();
  // The first that has failed since the last call.
  std::optional<run::Failure> take();
  std::optional<run::Failure> check(const std::function<void()>& invariant);

  // If an RC_ASSERT is the cause of `error`.
  static std::optional<run::Failure> behind(const std::exception& error);

 private:
  ::testing::TestPartResultArray results_;
  std::unique_ptr<::testing::ScopedFakeTestPartResultReporter> of_all_threads_;
  // The test may have a reporter of its own for this thread, which would come first.
  std::unique_ptr<::testing::ScopedFakeTestPartResultReporter> of_this_thread_;
  int taken_ = 0;
};

}  // namespace weir::gtest
