#include "run/assertions.hpp"

#include <fmt/format.h>
#include <gtest/gtest-spi.h>
#include <rapidcheck/detail/Results.h>

#include <memory>

namespace weir::gtest {
namespace {

class FrameworkAssertions final : public run::Assertions {
 public:
  void intercept() override {
    if (of_all_threads_) return;
    of_all_threads_ = std::make_unique<Reporter>(Reporter::INTERCEPT_ALL_THREADS, &results_);
    of_this_thread_ = std::make_unique<Reporter>(&results_);
  }

  run::Verdict take() override {
    run::Verdict verdict;
    for (; taken_ < results_.size(); ++taken_) {
      const ::testing::TestPartResult& result = results_.GetTestPartResult(taken_);
      verdict.skipped = verdict.skipped || result.skipped();
      if (verdict.failure || !result.failed()) continue;
      const std::string place = fmt::format(
          "{}:{}", result.file_name() != nullptr ? result.file_name() : "", result.line_number());
      verdict.failure = run::broken_invariant(place, fmt::format("{}:\n{}", place, result.message()));
    }
    return verdict;
  }

  // RC_PRE and RC_SUCCEED throw the same type as RC_ASSERT.
  bool is_assertion(run::Verdict& verdict) const override {
    try {
      throw;
    } catch (const rc::detail::CaseResult& result) {
      const std::string& text = result.description;
      if (result.type == rc::detail::CaseResult::Type::Failure)
        verdict.failure = run::broken_invariant(text.substr(0, text.find('\n')), text);
      verdict.skipped = result.type == rc::detail::CaseResult::Type::Discard;
      return true;
    } catch (...) {
      return false;
    }
  }

 private:
  using Reporter = ::testing::ScopedFakeTestPartResultReporter;

  ::testing::TestPartResultArray results_;
  std::unique_ptr<Reporter> of_all_threads_;
  // The test may have a reporter of its own for this thread, which would come first.
  std::unique_ptr<Reporter> of_this_thread_;
  int taken_ = 0;
};

}  // namespace
}  // namespace weir::gtest

// Never destroyed, as GoogleTest may be gone by then.
weir::run::Assertions* weir_framework_assertions() {
  static auto* const assertions = new weir::gtest::FrameworkAssertions;
  return assertions;
}
