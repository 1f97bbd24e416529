#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "operators/operator.hpp"
#include "weir/detail/processing.hpp"

namespace weir::operators {

// A punctuation or a store of timers: either calls a processor as time passes.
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
  virtual void fire(Timestamp now, Current& current, const OperatorContext& node) = 0;

 protected:
  void trace(const OperatorContext& node, Firing firing) const {
    firing.on_wall_clock = domain_ == TimeDomain::wall_clock;
    if (node.task.tracer != nullptr) node.task.tracer->firing(node.task.id, node.id, firing);
  }

 private:
  TimeDomain domain_;
};

// Runs a user's processor.
class ProcessorNode final : public Operator, private detail::ProcessorHost {
 public:
  struct Due {
    // Alarms are numbered as init() asked for them.
    std::size_t alarm = 0;
    Timestamp time = 0;
  };

  ProcessorNode(const OperatorContext& context, const detail::Processing& processing)
      : Operator(context), processing_(processing) {}

  NodeId id() const { return context().id; }
  void start() override;

  // The next alarm on the wall clock, leaving out the timers that still wait for the backlog.
  std::optional<Due> next_free(Timestamp backlog_read_to) const;
  // The next timer on the wall clock that waits for the backlog.
  std::optional<Due> next_after_backlog() const;
  void fire(std::size_t alarm, Timestamp now);
  // Fires every alarm that is due by stream time. False if there was none.
  bool catch_up_with_stream_time();
  bool has_timer_due() const;
  // Fires the timers on stream time that are due by `time`.
  void fire_timers(Timestamp time);
  // Records how far advances have brought this node, and fires nothing.
  void note_advance(Timestamp time) { advanced_to_ = time; }

 private:
  void process(const Message& message) override;
  void on_advance(Timestamp /*time*/) override { catch_up_with_stream_time(); }
  Holding holding() const override;

  void send(const void* key, const void* value, const Forwarded& how) override;
  const void* current_key() const override;
  detail::StoreAccess& store(const detail::StoreDefinition& definition) override;
  detail::TimerAccess& timers(const detail::StoreDefinition& definition, TimeDomain domain,
                              std::function<void(const void*, Timestamp)> callback) override;
  std::size_t schedule(Duration interval, TimeDomain domain,
                       std::function<void(Timestamp)> callback) override;
  void cancel(std::size_t schedule) override;
  detail::MetricCell& metric(Metric::Kind kind, const std::string& name,
                             const std::string& help) override;
  // An advance counts only once it has reached this node, behind all the records before it.
  Timestamp stream_time() const override {
    const TaskContext& task = context().task;
    return std::max(std::min(task.record_time, task.time_limits[id()]), advanced_to_);
  }
  Timestamp wall_clock() override { return context().task.outside.wall_clock(); }
  void request_commit() override { context().task.commit_requested = true; }
  std::string task_id() const override { return to_string(context().task.id); }
  std::string_view application_id() const override {
    return context().task.layout.application_id();
  }

  // The earliest of the alarms that `counts(alarm, due)`.
  template <class Filter>
  std::optional<Due> next_due(TimeDomain domain, const Filter& counts) const;
  StoreId find_store(const detail::StoreDefinition& definition) const;
  void require_init(std::string_view action) const;

  const detail::Processing& processing_;
  bool started_ = false;
  Timestamp advanced_to_ = no_timestamp;
  Timestamp last_sent_ = no_timestamp;
  Alarm::Current current_;
  // Null unless a record is being processed.
  const Origin* origin_ = nullptr;
  std::map<StoreId, std::unique_ptr<detail::StoreAccess>> stores_;
  std::vector<StoreId> timer_stores_;
  std::vector<std::unique_ptr<Alarm>> alarms_;
  // Declared last, so that the processor's destructor can still use the other members.
  std::unique_ptr<detail::HostedProcessor> processor_;
};

}  // namespace weir::operators
