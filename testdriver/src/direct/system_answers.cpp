#include "direct/system_answers.hpp"

namespace weir::direct {

void SystemAnswers::vary(std::uint64_t seed, std::set<Question> questions) {
  variation_.emplace(seed);
  varied_ = std::move(questions);
}

void SystemAnswers::begin_call(std::span<const journal::SystemAnswer> answers, bool is_start) {
  in_start_ = is_start;
  rand_is_seeded = false;
  made_up_.begin_call();
  if (variation_) variation_->begin_call();
  for (const journal::SystemAnswer& given : answers)
    known_[{given.node, given.call}].push_back(given.value);
}

void SystemAnswers::end_call() {
  for (const auto& [question, left] : known_) {
    if (!left.empty()) uneven_.insert(question);
  }
  known_.clear();
}

std::int64_t SystemAnswers::answer(kernel::SystemCall call) {
  const Question question{running_node(), call};
  asked_at_a_start_ = asked_at_a_start_ || in_start_;
  std::int64_t value = 0;
  if (std::deque<std::int64_t>& known = known_[question]; known.empty()) {
    if (!in_start_) uneven_.insert(question);
    value = made_up_.answer(call);
  } else {
    value = known.front();
    known.pop_front();
    if (call == kernel::SystemCall::steady_clock) {
      last_times_.steady_time = value / 1'000'000;
    } else if (reads_clock(call)) {
      last_times_.wall_time = value / 1'000'000;
    }
  }
  return variation_ && (in_start_ || varied_.contains(question)) ? variation_->vary(call, value)
                                                                 : value;
}

}  // namespace weir::direct
