#include "gtest/assertions.hpp"

#include <fmt/format.h>
#include <rapidcheck/detail/Results.h>

#include <typeinfo>

namespace weir::gtest {
namespace {

// `place` tells two assertions apart, so that shrinking keeps to one.
run::Failure broken(std::string place, std::string message) {
  message.erase(message.find_last_not_of('\n') + 1);
  return {"invariant", std::move(place), std::move(message)};
}

// RC_PRE and RC_SUCCEED leave by the same way.
std::optional<run::Failure> failure_in(const rc::detail::CaseResult& result) {
  if (result.type != rc::detail::CaseResult::Type::Failure) return std::nullopt;
  return broken(result.description.substr(0, result.description.find('\n')), result.description);
}

}  // namespace

void Assertions::intercept() {
  using Fake = ::testing::ScopedFakeTestPartResultReporter;
  of_all_threads_ = std::make_unique<Fake>(Fake::INTERCEPT_ALL_THREADS, &results_);
  of_this_thread_ = std::make_unique<Fake>(&results_);
}

std::optional<run::Failure> Assertions::take() {
  std::optional<run::Failure> first;
  for (; taken_ < results_.size(); ++taken_) {
    const ::testing::TestPartResult& result = results_.GetTestPartResult(taken_);
    if (first || !result.failed()) continue;
    const std::string place = fmt::format(
        "{}:{}", result.file_name() != nullptr ? result.file_name() : "", result.line_number());
    first = broken(place, fmt::format("{}:\n{}", place, result.message()));
  }
  return first;
}

std::optional<run::Failure> Assertions::check(const std::function<void()>& invariant) {
  std::optional<run::Failure> thrown;
  try {
    invariant();
  } catch (const rc::detail::CaseResult& result) {
    thrown = failure_in(result);
  } catch (const std::exception& error) {
    thrown = broken(typeid(error).name(), fmt::format("it throws: {}", error.what()));
  } catch (...) {
    thrown = broken("", "it throws something that is no std::exception");
  }
  const std::optional<run::Failure> asserted = take();
  return asserted ? asserted : thrown;
}

std::optional<run::Failure> Assertions::behind(const std::exception& error) {
  try {
    std::rethrow_if_nested(error);
  } catch (const rc::detail::CaseResult& result) {
    return failure_in(result);
  } catch (...) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace weir::gtest
