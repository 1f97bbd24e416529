#include "gtest/effort.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "base/numbers.hpp"

namespace weir::gtest {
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

}  // namespace weir::gtest
