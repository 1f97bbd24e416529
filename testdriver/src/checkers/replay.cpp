// A faulty run is not compared with a clean one, because another interleaving of partitions is
// legal and may give other results. It is compared with a replay of its own committed work.
#include "checkers/replay.hpp"

#include <fmt/format.h>

#include "checkers/checkers.hpp"
#include "checkers/evidence/unrepeatable.hpp"

namespace weir::checkers {
namespace {

void compare_with_replay(const Evidence& evidence, Property property, Findings& findings) {
  direct::SystemAnswers answers;
  const Results replayed = replay(evidence, answers, &findings);
  if (findings.failure()) return;
  Unrepeatable unrepeatable(evidence, replayed, answers);
  for (const Mismatch& found : mismatches(evidence, logged_results(evidence, replayed), replayed)) {
    if (unrepeatable.is_random(found.part)) {
      findings.warn(fmt::format(
          "{} does not compare {}: that comes from a random generator, a random number or a time "
          "which is kept in memory, and no replay can repeat it",
          to_string(property), to_string(found.part)));
      continue;
    }
    std::string message = found.message;
    if (unrepeatable.varies(found.part)) {
      message +=
          ". Each replay gives something else there. Does a function keep a counter or a generator "
          "in a static variable, or read the processor's clock?";
    }
    return findings.fail(property, "results", std::move(message));
  }
}

}  // namespace

void replay_committed_work(const Evidence& evidence, std::optional<Property> compare_as,
                           Findings& findings) {
  if (evidence.upgraded) return;
  if (!evidence.journal.replayable) {
    findings.warn(
        "the results were not compared with a replay, as an input's partitions have changed");
    return;
  }
  if (!compare_as) {
    try {
      direct::SystemAnswers answers;
      replay(evidence, answers, &findings, false);
    } catch (const operators::ProcessingError&) {
      // After a repeat, this work may have met a state that no replay has.
      return;
    }
    return;
  }
  const Property property = *compare_as;
  try {
    retrying<operators::RetriableFailure>(
        [&] { compare_with_replay(evidence, property, findings); });
  } catch (const operators::RetriableFailure& failure) {
    findings.warn(fmt::format("{}: the results were not compared, as no replay got through: {}",
                              to_string(property), failure.what()));
  } catch (const operators::ProcessingError& error) {
    findings.fail(
        property, "results",
        fmt::format("work that was committed fails when it is done again: {}", error.what()));
  }
}

bool keeps_randomness(const Evidence& evidence) {
  if (evidence.upgraded || !evidence.journal.replayable) return kernel::entropy_was_drawn();
  try {
    direct::SystemAnswers answers;
    const Results replayed = replay(evidence, answers, nullptr);
    return Unrepeatable(evidence, replayed, answers).has_only_random_parts();
  } catch (const operators::ProcessingError&) {
    return kernel::entropy_was_drawn();
  }
}

}  // namespace weir::checkers
