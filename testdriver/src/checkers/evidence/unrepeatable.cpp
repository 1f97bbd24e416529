#include "checkers/evidence/unrepeatable.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace weir::checkers {
namespace {

// Random samples come in order once in 240 million times.
constexpr std::size_t replays_to_tell_a_counter = 12;

// Numbers in decimal or in big-endian bytes compare like this.
bool is_less(const Bytes& first, const Bytes& second) {
  return first.size() != second.size() ? first.size() < second.size() : first < second;
}

bool counts_up_or_down(const std::vector<Bytes>& samples) {
  const auto is_greater = [](const Bytes& a, const Bytes& b) { return is_less(b, a); };
  return std::ranges::adjacent_find(samples, std::not_fn(is_less)) == samples.end() ||
         std::ranges::adjacent_find(samples, std::not_fn(is_greater)) == samples.end();
}

// A rare random event, such as a sampled trace, takes many replays to show.
std::size_t most_replays(const journal::Journal& journal) {
  constexpr std::size_t events_in_all = 50'000;
  std::size_t events = 1;
  for (const journal::Attempt& attempt : journal.attempts) events += attempt.events.size();
  return std::clamp<std::size_t>(events_in_all / events, replays_to_tell_a_counter, 400);
}

}  // namespace

bool Unrepeatable::is_random(const Mismatch::Part& part) {
  // Where the number of records is random, nothing else of the topic can be paired up.
  const Mismatch::Part all{Mismatch::Field::records, part.name};
  const std::size_t most =
      may_be_random(all) ? most_replays(evidence_.journal) : replays_to_tell_a_counter;
  if (replays_ == 0) replay_once_more();
  for (; may_be_random(part); replay_once_more()) {
    if (looks_random(part) || (part.field != Mismatch::Field::store && looks_random(all)))
      return true;
    const bool is_counter = varies(part) && replays_ >= replays_to_tell_a_counter;
    if (is_counter || replays_ >= most) break;
  }
  return false;
}

bool Unrepeatable::has_only_random_parts() {
  const std::size_t most = may_be_random({}) ? most_replays(evidence_.journal) : 0;
  while (samples_.empty() && replays_ < most) replay_once_more();
  const auto parts = std::views::keys(samples_);
  return !samples_.empty() &&
         std::ranges::all_of(std::vector(parts.begin(), parts.end()),
                             [this](const Mismatch::Part& part) { return is_random(part); });
}

void Unrepeatable::replay_once_more() {
  direct::SystemAnswers varied;
  varied.vary(++replays_, answers_.uneven());
  try {
    for (Mismatch& found : mismatches(evidence_, replay(evidence_, varied, nullptr), first_))
      samples_[found.part].push_back(std::move(found.sample));
  } catch (const operators::ProcessingError&) {
    return;  // Other answers may lead to work that the run never did.
  }
}

// Tracing libraries also have sources of their own, such as /dev/urandom.
bool Unrepeatable::may_be_random(const Mismatch::Part& part) const {
  return part.field == Mismatch::Field::header || kernel::entropy_was_drawn() ||
         answers_.asked_at_a_start() || !answers_.uneven().empty();
}

// A counter in a static variable differs in each replay too, but in order. It is a mistake.
bool Unrepeatable::looks_random(const Mismatch::Part& part) const {
  const auto found = samples_.find(part);
  return found != samples_.end() && may_be_random(part) &&
         (found->second.size() < replays_ || !counts_up_or_down(found->second));
}

}  // namespace weir::checkers
