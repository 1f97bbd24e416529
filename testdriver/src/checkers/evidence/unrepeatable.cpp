#include "checkers/evidence/unrepeatable.hpp"

#include <algorithm>
#include <ranges>

namespace weir::checkers {
namespace {

// So many random samples are all but never in order, or nearly so.
constexpr std::size_t replays_to_tell_a_counter = 24;

// Numbers in decimal or in big-endian bytes compare like this.
std::strong_ordering by_magnitude(const Bytes& first, const Bytes& second) {
  return first.size() != second.size() ? first.size() <=> second.size() : first <=> second;
}

// How often the samples change from rising to falling, or back.
int turns_in(const std::vector<Bytes>& samples) {
  int turns = 0;
  for (std::size_t i = 2; i < samples.size(); ++i) {
    if (by_magnitude(samples[i - 2], samples[i - 1]) != by_magnitude(samples[i - 1], samples[i]))
      ++turns;
  }
  return turns;
}

// A rare random event, such as a sampled trace, takes many replays to show.
std::size_t replays_to_see_rare_events(const journal::Journal& journal) {
  constexpr std::size_t events_in_all = 50'000;
  std::size_t events = 1;
  for (const journal::Attempt& attempt : journal.attempts) events += attempt.events.size();
  return std::clamp<std::size_t>(events_in_all / events, replays_to_tell_a_counter, 400);
}

}  // namespace

bool Unrepeatable::is_random(const Mismatch::Part& part) {
  // Where the number of records is random, nothing else of the topic can be paired up.
  const Mismatch::Part all{Mismatch::Field::records, part.name};
  for (;; replay_once_more()) {
    if (looks_random(part) || (part.field != Mismatch::Field::store && looks_random(all)))
      return true;
    if (replays_ >= (varies(part) ? replays_to_tell_a_counter : replays_to_see_it_vary()))
      return false;
  }
}

bool Unrepeatable::has_only_random_parts() {
  while (samples_.empty() && replays_ < replays_to_see_it_vary()) replay_once_more();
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

bool Unrepeatable::may_keep_answers() const {
  return kernel::entropy_was_drawn() || answers_.asked_at_a_start() || !answers_.uneven().empty();
}

std::size_t Unrepeatable::replays_to_see_it_vary() const {
  return may_keep_answers() ? replays_to_see_rare_events(evidence_.journal) : 1;
}

// A counter or a sum in a static variable is a mistake. It differs in each replay too, but in
// order.
bool Unrepeatable::looks_random(const Mismatch::Part& part) const {
  const auto found = samples_.find(part);
  if (found == samples_.end()) return false;
  const std::vector<Bytes>& samples = found->second;
  const bool all_differ = std::set(samples.begin(), samples.end()).size() == replays_;
  if (may_keep_answers()) return !all_differ || turns_in(samples) > 0;
  // Its source is unseen, such as /dev/urandom, so it takes more. A counter may wrap round once.
  return all_differ && samples.size() >= replays_to_tell_a_counter / 2 && turns_in(samples) > 2;
}

}  // namespace weir::checkers
