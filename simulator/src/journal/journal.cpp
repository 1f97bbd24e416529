#include "journal/journal.hpp"

#include <algorithm>

#include "journal/follower.hpp"

namespace weir::journal {

void Journal::tell_follower(int instance, std::string_view words,
                            faults::Transition transition) const {
  notify(follower, &Follower::on_fault, instance, words, transition);
}

std::vector<const Attempt*> Journal::ended() const {
  std::vector<const Attempt*> ordered(attempts_ended);
  for (const Attempt& attempt : attempts) {
    if (attempt.ended_as > 0) ordered[attempt.ended_as - 1] = &attempt;
  }
  return ordered;
}

std::int64_t Journal::committed_drops() const {
  std::int64_t count = std::ssize(global_drops);
  for (const Attempt& attempt : attempts) {
    if (!attempt.committed()) continue;
    count += std::ranges::count_if(attempt.events, [](const TaskEvent& event) {
      return event.kind == TaskEvent::Kind::dropped && !event.discarded &&
             counts_in_dropped_records(event.reason);
    });
  }
  return count;
}

std::vector<std::string> Journal::system_uses_in_words() const {
  std::vector<std::string> sentences;
  sentences.reserve(system_uses.size());
  for (const SystemUse& use : system_uses) sentences.push_back(label + to_string(use));
  return sentences;
}

bool Journal::may_repeat() const {
  return std::ranges::any_of(attempts, [](const Attempt& attempt) {
    return !attempt.committed() && attempt.outputs.visible() + attempt.changelogs.visible() > 0;
  });
}

}  // namespace weir::journal
