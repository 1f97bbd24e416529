#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "checkers/judge.hpp"

namespace weir::run {

struct Verdict {
  std::optional<checkers::Failure> failure;
  // By RC_PRE, RC_DISCARD or GTEST_SKIP.
  bool skipped = false;
};

// Makes failures of a run out of the user's assertions. This one knows only exceptions; weir::fuzz
// has one that knows GoogleTest and RapidCheck too.
class Assertions {
 public:
  virtual ~Assertions() = default;

  // From now on the test framework's results come here, and not to the running test.
  virtual void intercept() {}
  // The first assertion that has failed since the last call.
  virtual Verdict take() { return {}; }
  // Inside a catch block: whether that exception is an assertion's, and what it says.
  virtual bool is_assertion(Verdict& /*verdict*/) const { return false; }

  Verdict check(const std::function<void()>& invariant);
  // If an assertion is the cause of `error`.
  std::optional<checkers::Failure> behind(const std::exception& error) const;
};

// The process has one, as it has one test framework.
Assertions& assertions();
// Throws Error if the program has GoogleTest, but not the means to see its failures.
void require_assertions_are_seen();

// `place` tells two assertions apart, so that shrinking keeps to one.
checkers::Failure broken_invariant(std::string place, std::string message);

}  // namespace weir::run

// Defined in weir::fuzz, and null without it.
extern "C" [[gnu::weak]] weir::run::Assertions* weir_framework_assertions();
