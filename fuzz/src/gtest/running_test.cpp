#include "gtest/running_test.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>

#include "base/numbers.hpp"

namespace weir::gtest {

namespace fs = std::filesystem;

namespace {

std::optional<std::int64_t> count_in(const char* name, std::int64_t most) {
  const std::optional<std::string> text = from_environment(name);
  if (!text) return std::nullopt;
  const std::int64_t count = parse_integer<std::int64_t>(*text).value_or(0);
  if (count < 1 || count > most)
    throw Error(fmt::format("{} is '{}', not a whole number from 1 to {}", name, *text, most));
  return count;
}

}  // namespace

std::optional<std::string> from_environment(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

searching::Effort effort_asked_for(std::int64_t own_runs) {
  if (own_runs < 1) throw Error("a property test needs at least one run");
  searching::Effort effort{
      .jobs = static_cast<int>(count_in("WEIR_JOBS", searching::max_jobs).value_or(1))};
  if (const std::optional<std::string> budget = from_environment("WEIR_TIME_BUDGET")) {
    try {
      effort.time = searching::parse_time_budget(*budget);
    } catch (const Error& error) {
      throw Error(fmt::format("WEIR_TIME_BUDGET: {}", error.what()));
    }
  }
  effort.runs = count_in("WEIR_RUNS", searching::max_runs)
                    .value_or(effort.time ? searching::max_runs : own_runs);
  return effort;
}

std::uint64_t seed_asked_for(std::uint64_t own_seed) {
  const std::optional<std::string> text = from_environment("WEIR_SEED");
  if (!text) return own_seed;
  if (*text == "random") return std::random_device()();
  const std::optional<std::uint64_t> seed = parse_integer<std::uint64_t>(*text);
  if (!seed) throw Error(fmt::format("WEIR_SEED is '{}', not a whole number or 'random'", *text));
  return *seed;
}

std::string take_name(std::uint64_t seed) {
  constexpr std::string_view seed_key = "weir_seed_";
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) return "property";
  int number = 1;
  for (int i = 0; i < test->result()->test_property_count(); ++i)
    number +=
        std::string_view(test->result()->GetTestProperty(i).key()).starts_with(seed_key) ? 1 : 0;
  ::testing::Test::RecordProperty(fmt::format("{}{}", seed_key, number), std::to_string(seed));
  std::string name = fmt::format("{}.{}", test->test_suite_name(), test->name());
  std::ranges::replace(name, '/', '-');
  return number == 1 ? name : fmt::format("{}.{}", name, number);
}

fs::path folder_for(const std::string& chosen, const std::string& name,
                    const std::source_location& where) {
  if (!chosen.empty()) return chosen;
  if (const auto root = from_environment("WEIR_COUNTEREXAMPLES")) return fs::path(*root) / name;
  const fs::path source = where.file_name();
  std::error_code ignored;
  return (fs::exists(source, ignored) ? source.parent_path() : "") / "counterexamples" / name;
}

void pass_on(int signal, const PropertyResult& result) {
  fmt::print("{}Interrupted.\n", result.report);
  std::fflush(stdout);
  std::raise(signal);
}

}  // namespace weir::gtest

void weir::detail::expect_none_found(const std::function<PropertyResult()>& search,
                                     const std::source_location& where) {
  std::string complaint;
  try {
    const PropertyResult result = search();
    if (result.failed.empty()) {
      fmt::print("{}", result.report);
      return;
    }
    complaint = result.report;
  } catch (const std::exception& error) {
    complaint = fmt::format("the property cannot be tested: {}", error.what());
  }
  ADD_FAILURE_AT(where.file_name(), static_cast<int>(where.line())) << complaint;
}
