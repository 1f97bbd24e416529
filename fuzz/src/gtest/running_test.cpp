#include "gtest/running_test.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "gtest/effort.hpp"

namespace weir::gtest {

namespace fs = std::filesystem;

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
