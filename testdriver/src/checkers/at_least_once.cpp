#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/consumption.hpp"

namespace weir::checkers {
namespace {

void check_order_of_writes(const journal::Attempt& attempt, Findings& findings) {
  const auto fail = [&](std::string_view ahead, const journal::Attempt::Writes& lost,
                        std::string_view what) {
    findings.fail(
        Property::at_least_once, "order",
        fmt::format("instance {} got {} into the log, but only {} of the {} {} of that work",
                    attempt.instance, ahead, lost.visible(), lost.sent, what));
  };
  // With only a part of them, a buffer can let go of work that never reached the next store, and
  // an output can stand that no repeat takes back.
  std::string_view ahead;
  if (attempt.outputs.visible() > 0) ahead = "outputs";
  if (attempt.changelogs.visible() > 0) ahead = "changelog records";
  if (attempt.committed()) ahead = "offsets";
  if (ahead.empty()) return;
  if (!attempt.outputs.all_visible()) fail(ahead, attempt.outputs, "outputs");
  if (!attempt.changelogs.all_visible()) fail(ahead, attempt.changelogs, "changelog records");
}

// Such a record comes from old state, and no input is read again to put it right.
void check_no_stale_writes(const Evidence& evidence, Findings& findings) {
  for (const auto& [instance, task, partition, offset] : evidence.journal.stale_writes) {
    if (!evidence.brokers.topics.at(partition).at(offset).committed()) continue;
    findings.fail(Property::at_least_once, "former owner",
                  fmt::format("instance {} wrote offset {} of {}, after its task {} had moved, so "
                              "the next owner's writes can be lost",
                              instance, offset, to_string(partition), to_string(task)));
    return;
  }
}

void check_none_skipped(Consumption input, Findings& findings) {
  std::ranges::sort(input.consumed);
  for (const Offset offset : input.offered) {
    if (offset >= input.committed.value_or(0)) return;
    if (std::ranges::binary_search(input.consumed, offset)) continue;
    findings.fail(
        Property::at_least_once, "input",
        fmt::format("the record at offset {} of {}, was never consumed, though the committed "
                    "offset is past it",
                    offset, to_string(input.partition)));
    return;
  }
}

}  // namespace

void check_at_least_once(const Evidence& evidence, Findings& findings) {
  check_no_stale_writes(evidence, findings);
  for (const journal::Attempt& attempt : evidence.journal.attempts)
    check_order_of_writes(attempt, findings);
  for (Consumption& input : consumption_of(evidence))
    check_none_skipped(std::move(input), findings);
  if (findings.failure()) return;
  // With no half-done work in the log, there is no excuse for any difference.
  replay_committed_work(
      evidence,
      evidence.journal.may_repeat() ? std::nullopt : std::optional(Property::at_least_once),
      findings);
}

}  // namespace weir::checkers
