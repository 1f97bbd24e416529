#include "operators/alarms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"

namespace weir::operators {

Punctuator::Punctuator(TimeDomain domain, Duration interval, Timestamp origin, Timestamp* last,
                       std::function<void(Timestamp)> callback)
    : Alarm(domain),
      interval_(interval),
      origin_(origin),
      own_last_(origin),
      last_(last == nullptr ? own_last_ : *last),
      callback_(std::move(callback)) {}

std::optional<Timestamp> Punctuator::due() {
  if (last_ < origin_) return origin_;
  const Timestamp next = after(last_ - ((last_ - origin_) % interval_.count()), interval_);
  return next == never ? std::nullopt : std::optional(next);
}

void Punctuator::fire(Timestamp now, Current& current) {
  last_ = std::max(last_, now);
  current = {now};
  callback_(now);
}

void Punctuator::cancel() { last_ = never; }

KeyTimers::KeyTimers(TimeDomain domain, bool after_backlog, state::TimerStore& store,
                     const Timestamp& now, bool keys_are_records_keys,
                     std::function<void(const void*, Timestamp)> callback)
    : Alarm(domain),
      after_backlog_(after_backlog),
      store_(store),
      now_(now),
      keys_are_records_keys_(keys_are_records_keys),
      callback_(std::move(callback)),
      key_(store.spec().key),
      firing_key_(store.spec().key) {}

std::optional<Timestamp> KeyTimers::due() { return store_.first_due(); }

void KeyTimers::fire(Timestamp /*now*/, Current& current) {
  const std::optional<state::TimeIndex::Entry> timer = store_.first();
  if (!timer) return;
  constexpr int most_repeats = 100'000;
  if (repeats_ >= most_repeats) {
    throw Runaway(
        fmt::format("the timer for {} keeps being set to no later time, so it would fire for ever",
                    timer->time));
  }
  // Removed before the callback, so that a timer that fails and is skipped is gone.
  store_.set(timer->key, std::nullopt, timer->time);
  const void* key = firing_key_.decode(timer->key);
  current = {timer->time, keys_are_records_keys_ ? key : nullptr};
  const auto count_repeat = [&] {
    repeats_ = store_.due(timer->key).value_or(never) <= timer->time ? repeats_ + 1 : 0;
  };
  try {
    callback_(key, timer->time);
  } catch (...) {
    count_repeat();
    throw;
  }
  count_repeat();
}

void KeyTimers::set(const void* key, std::optional<Timestamp> due) {
  if (due && *due < 0) throw Error(fmt::format("a timer cannot be set to {}", *due));
  store_.set(key_.encode(key).value_or(""), due, std::max<Timestamp>(now_, 0));
}

std::optional<Timestamp> KeyTimers::due(const void* key) {
  return store_.due(key_.encode(key).value_or(""));
}

}  // namespace weir::operators
