// Alarms: the punctuations and timers that call a processor as time passes.
#pragma once

#include <functional>
#include <optional>

#include "operators/operator.hpp"
#include "state/stores/timer_store.hpp"
#include "weir/detail/processing.hpp"

namespace weir::operators {

class Alarm {
 public:
  // The timestamp and key of the record or alarm that a processor is handling.
  struct Current {
    // no_timestamp in init().
    Timestamp timestamp = no_timestamp;
    const void* key = nullptr;
  };

  explicit Alarm(TimeDomain domain) : domain_(domain) {}
  virtual ~Alarm() = default;
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  TimeDomain domain() const { return domain_; }
  virtual bool is_timer() const { return false; }
  virtual bool waits_for_backlog() const { return false; }
  // Nothing if the alarm is not set.
  virtual std::optional<Timestamp> due() = 0;
  // Sets `current` and calls back once, whether or not the alarm is due.
  virtual void fire(Timestamp now, Current& current) = 0;

 private:
  TimeDomain domain_;
};

class Punctuator final : public Alarm {
 public:
  // Intervals count from `origin`. `last` stores when the punctuation last fired, or -1. If it is
  // null, the punctuation acts as if it had fired at the origin.
  Punctuator(TimeDomain domain, Duration interval, Timestamp origin, Timestamp* last,
             std::function<void(Timestamp)> callback);

  std::optional<Timestamp> due() override;
  void fire(Timestamp now, Current& current) override;
  void cancel();

 private:
  Duration interval_;
  Timestamp origin_;
  Timestamp own_last_;
  Timestamp& last_;
  std::function<void(Timestamp)> callback_;
};

class KeyTimers final : public Alarm, public detail::TimerAccess {
 public:
  // `now` is the timestamp of the current record.
  KeyTimers(TimeDomain domain, bool after_backlog, state::TimerStore& store, const Timestamp& now,
            bool keys_are_records_keys,
            std::function<void(const void* key, Timestamp due)> callback);

  bool is_timer() const override { return true; }
  bool waits_for_backlog() const override { return after_backlog_; }
  std::optional<Timestamp> due() override;
  void fire(Timestamp now, Current& current) override;

  void set(const void* key, std::optional<Timestamp> due) override;
  std::optional<Timestamp> due(const void* key) override;
  std::int64_t size() override { return store_.size(); }

 private:
  bool after_backlog_;
  state::TimerStore& store_;
  const Timestamp& now_;
  bool keys_are_records_keys_;
  std::function<void(const void*, Timestamp)> callback_;
  Coder key_;
  Coder firing_key_;
  // How many timers in a row have set themselves again to no later time.
  int repeats_ = 0;
};

}  // namespace weir::operators
