#include "document/limits.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/numbers.hpp"
#include "document/error.hpp"

namespace weir::document {
namespace {

SizeLimits limits_from_environment() {
  SizeLimits limits;
  const char* given = std::getenv("WEIR_LIMIT_FACTOR");  // NOLINT(concurrency-mt-unsafe)
  if (given == nullptr || *given == '\0') return limits;
  const std::size_t factor = parse_integer<std::uint16_t>(given).value_or(0);
  if (factor == 0) {
    throw ScenarioError(
        fmt::format("WEIR_LIMIT_FACTOR must be a whole number from 1 to 65535, not '{}'", given));
  }
  for (std::size_t* limit :
       {&limits.scenario_bytes, &limits.scenario_values, &limits.steps, &limits.line_bytes,
        &limits.record_values, &limits.records, &limits.record_bytes, &limits.expected_bytes,
        &limits.computed_bytes, &limits.run_bytes, &limits.visits})
    *limit *= factor;
  return limits;
}

}  // namespace

const SizeLimits& size_limits() {
  static const SizeLimits limits = limits_from_environment();
  return limits;
}

std::size_t weight_of(const nlohmann::json& value) {
  constexpr std::size_t item = 24;
  constexpr std::size_t on_the_heap = 64;
  constexpr std::size_t member = 72;
  if (value.is_string()) return item + on_the_heap + value.get_ref<const std::string&>().size();
  if (!value.is_structured()) return item;
  std::size_t weight = item + on_the_heap;
  for (auto part = value.begin(); part != value.end(); ++part)
    weight += weight_of(*part) + (value.is_object() ? member + part.key().size() : 0);
  return weight;
}

void RecordCount::add_input(const std::optional<Bytes>& key, const std::optional<Bytes>& value,
                            const Headers& headers) {
  constexpr std::size_t empty_header = 80;
  add_one();
  bytes_ += (key ? key->size() : 0) + (value ? value->size() : 0);
  for (const Header& header : headers)
    bytes_ += empty_header + header.name.size() + (header.value ? header.value->size() : 0);
  if (bytes_ > size_limits().record_bytes) {
    throw ScenarioError(fmt::format(
        "the scenario's keys, values and headers are larger than the limit of {} MiB in all{}",
        size_limits().record_bytes >> 20, how_to_raise));
  }
}

void RecordCount::add_state(const std::optional<Bytes>& key, const std::optional<Bytes>& value,
                            const Headers& headers) {
  // Each row is held in the scenario, and in each run's changelog, disk and checkers.
  constexpr std::size_t row = 1300;
  constexpr std::size_t copies = 7;
  const std::size_t before = bytes_;
  add_input(key, value, headers);
  state_bytes_ += row + (copies * (bytes_ - before));
}

void RecordCount::add_expected(const nlohmann::json& record) {
  // A comparison keeps the text of each field too.
  constexpr std::size_t in_a_comparison = 200;
  add_one();
  expected_bytes_ += in_a_comparison + (weight_of(record) * 3 / 2);
  if (expected_bytes_ > size_limits().expected_bytes) {
    throw ScenarioError(
        fmt::format("the expected records need more memory than the limit of {} MiB{}",
                    size_limits().expected_bytes >> 20, how_to_raise));
  }
}

void RecordCount::add_one() {
  if (++records_ <= size_limits().records) return;
  throw ScenarioError(fmt::format(
      "the scenario has more than the limit of {} records, counting produced, expected and state{}",
      size_limits().records, how_to_raise));
}

}  // namespace weir::document
