#include "operators/alarms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/time.hpp"

namespace weir {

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

void Punctuator::ring(Timestamp now, Occasion& in_hand) {
  last_ = std::max(last_, now);
  in_hand = {now};
  callback_(now);
}

void Punctuator::cancel() { last_ = never; }

KeyTimers::KeyTimers(TimeDomain domain, TimerStore& store, const Timestamp& now,
                     bool keys_are_records_keys,
                     std::function<void(const void*, Timestamp)> callback)
    : Alarm(domain),
      store_(store),
      now_(now),
      keys_are_records_keys_(keys_are_records_keys),
      callback_(std::move(callback)),
      key_(store.spec().key),
      ringing_key_(store.spec().key) {}

std::optional<Timestamp> KeyTimers::due() { return store_.first_due(); }

void KeyTimers::ring(Timestamp /*now*/, Occasion& in_hand) {
  ringing_ = store_.first();
  if (!ringing_) return;
  const Timestamp due = ringing_->time;
  const void* key = ringing_key_.decode(ringing_->key);
  in_hand = {due, keys_are_records_keys_ ? key : nullptr};
  store_.set(ringing_->key, std::nullopt, due);
  callback_(key, due);
  ringing_.reset();
}

void KeyTimers::set(const void* key, std::optional<Timestamp> due) {
  const BytesView bytes = key_.encode(key).value_or("");
  if (due && *due < 0) throw Error(fmt::format("a timer cannot be set to {}", *due));
  if (due && ringing_ && ringing_->key == bytes && *due <= ringing_->time) {
    throw Error(
        fmt::format("the timer that fires for {} is set again to {}, so it would fire for ever",
                    ringing_->time, *due));
  }
  store_.set(bytes, due, now_);
}

std::optional<Timestamp> KeyTimers::due(const void* key) {
  return store_.due(key_.encode(key).value_or(""));
}

}  // namespace weir
