#include "run/assertions.hpp"

#include <fmt/format.h>

#include <typeinfo>

// testing::UnitTest::GetInstance(), or null in a program without GoogleTest.
extern "C" [[gnu::weak]] void google_test_instance() asm("_ZN7testing8UnitTest11GetInstanceEv");

namespace weir::run {

std::optional<checkers::Failure> Assertions::check(const std::function<void()>& invariant) {
  std::optional<checkers::Failure> thrown;
  try {
    invariant();
  } catch (const std::exception& error) {
    thrown = broken_invariant(typeid(error).name(), fmt::format("it throws: {}", error.what()));
  } catch (...) {
    if (!is_assertion(thrown))
      thrown = broken_invariant("", "it throws something that is no std::exception");
  }
  const std::optional<checkers::Failure> asserted = take();
  return asserted ? asserted : thrown;
}

std::optional<checkers::Failure> Assertions::behind(const std::exception& error) const {
  std::optional<checkers::Failure> failure;
  try {
    std::rethrow_if_nested(error);
  } catch (...) {
    is_assertion(failure);
  }
  return failure;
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
