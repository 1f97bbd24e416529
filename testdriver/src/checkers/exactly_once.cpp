#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/consumption.hpp"

namespace weir::checkers {
namespace {

void check_consumed_once(const Consumption& input, Findings& findings) {
  const auto fail = [&](Offset offset, std::string_view how) {
    findings.fail(
        Property::exactly_once, "input",
        fmt::format("the record at offset {} of {}, {}", offset, to_string(input.partition), how));
  };
  const auto [offered, consumed] = std::ranges::mismatch(input.offered, input.consumed);
  if (consumed != input.consumed.end()) {
    if (!std::ranges::binary_search(input.offered, *consumed)) {
      fail(*consumed, "was consumed, though it was never committed");
    } else if (offered == input.offered.end() || *consumed < *offered) {
      fail(*consumed, "was consumed twice");
    } else {
      fail(*offered, "was skipped");
    }
  } else if (input.committed && offered != input.offered.end() && *offered < *input.committed) {
    fail(*offered, "was never consumed, though the committed offset is past it");
  } else if (input.committed && !input.consumed.empty() && !input.of_one_writer &&
             input.consumed.back() >= *input.committed) {
    fail(input.consumed.back(), "was consumed, but the committed offset is not past it");
  }
}

}  // namespace

void check_exactly_once(const Evidence& evidence, Findings& findings) {
  for (const Consumption& input : consumption_of(evidence)) check_consumed_once(input, findings);
  if (!findings.failure()) replay_committed_work(evidence, Property::exactly_once, findings);
}

}  // namespace weir::checkers
