#include "run/assertions.hpp"

#include <fmt/format.h>

#include <typeinfo>

// testing::UnitTest::GetInstance(), or null in a program without GoogleTest.
extern "C" [[gnu::weak]] void google_test_instance() asm("_ZN7testing8UnitTest11GetInstanceEv");

namespace weir::run {

Verdict Assertions::check(const std::function<void()>& invariant) {
  Verdict thrown;
  try {
    invariant();
  } catch (const std::exception& error) {
    thrown = {broken_invariant(typeid(error).name(), fmt::format("it throws: {}", error.what()))};
  } catch (...) {
    if (!is_assertion(thrown))
      thrown = {broken_invariant("", "it throws something that is no std::exception")};
  }
  const Verdict asserted = take();
  return {asserted.failure ? asserted.failure : thrown.failure, asserted.skipped || thrown.skipped};
}

std::optional<checkers::Failure> Assertions::behind(const std::exception& error) const {
  Verdict verdict;
  try {
    std::rethrow_if_nested(error);
  } catch (...) {
    is_assertion(verdict);
  }
  return verdict.failure;
}

Assertions& assertions() {
  static Assertions exceptions_only;
  return weir_framework_assertions != nullptr ? *weir_framework_assertions() : exceptions_only;
}

void require_assertions_are_seen() {
  if (google_test_instance != nullptr && weir_framework_assertions == nullptr)
    throw Error("link weir::fuzz into this program, or a failing EXPECT_* would go unseen");
}

checkers::Failure broken_invariant(std::string place, std::string message) {
  message.erase(message.find_last_not_of('\n') + 1);
  return {"invariant", std::move(place), std::move(message)};
}

}  // namespace weir::run
