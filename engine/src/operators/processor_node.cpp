#include "operators/processor_node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operators/operators.hpp"
#include "operators/store_access.hpp"
#include "state/stores/timer_store.hpp"
#include "topology/store_definitions.hpp"

namespace weir::operators {
namespace {

class Punctuator final : public Alarm {
 public:
  // Intervals count from `origin`. `last` stores when the punctuation last fired, or -1. If it is
  // null, the punctuation acts as if it had fired at the origin.
  Punctuator(TimeDomain domain, Duration interval, Timestamp origin, Timestamp* last,
             std::function<void(Timestamp)> callback)
      : Alarm(domain),
        interval_(interval),
        origin_(origin),
        own_last_(origin),
        last_(last == nullptr ? own_last_ : *last),
        callback_(std::move(callback)) {}

  std::optional<Timestamp> due() override {
    if (last_ < origin_) return origin_;
    const Timestamp next = after(last_ - ((last_ - origin_) % interval_.count()), interval_);
    return next == never ? std::nullopt : std::optional(next);
  }

  void fire(Timestamp now, Current& current, const OperatorContext& node) override {
    trace(node, {.time = now, .interval = interval_});
    last_ = std::max(last_, now);
    current = {now};
    callback_(now);
  }

  void cancel() { last_ = never; }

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
            std::function<void(const void* key, Timestamp due)> callback)
      : Alarm(domain),
        after_backlog_(after_backlog),
        store_(store),
        now_(now),
        keys_are_records_keys_(keys_are_records_keys),
        callback_(std::move(callback)),
        key_(store.spec().key),
        firing_key_(store.spec().key) {}

  bool is_timer() const override { return true; }
  bool waits_for_backlog() const override { return after_backlog_; }
  std::optional<Timestamp> due() override { return store_.first_due(); }

  void fire(Timestamp /*now*/, Current& current, const OperatorContext& node) override {
    const std::optional<state::TimeIndex::Entry> timer = store_.first();
    if (!timer) return;
    constexpr int most_repeats = 100'000;
    if (repeats_ >= most_repeats) {
      throw Runaway(fmt::format(
          "the timer for {} keeps being set to no later time, so it would fire for ever",
          timer->time));
    }
    trace(node, {.time = timer->time, .store = store_.id(), .key = timer->key});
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

  void set(const void* key, std::optional<Timestamp> due) override {
    if (due && *due < 0) throw Error(fmt::format("a timer cannot be set to {}", *due));
    store_.set(key_.encode(key).value_or(""), due, std::max<Timestamp>(now_, 0));
  }
  std::optional<Timestamp> due(const void* key) override {
    return store_.due(key_.encode(key).value_or(""));
  }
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

constexpr auto any_alarm = [](const Alarm&, Timestamp) { return true; };
constexpr auto only_timers = [](const Alarm& alarm, Timestamp) { return alarm.is_timer(); };

}  // namespace

OperatorFactory processor_operator(detail::Processing processing) {
  return factory_of<ProcessorNode>(std::move(processing));
}

void ProcessorNode::start() {
  const RunningNode running(context().task.tracer, id());
  or_fail({}, [&] {
    processor_ = processing_.make(*this);
    processor_->init();
    for (const StoreId id : context().spec.stores) {
      const StoreSpec& spec = context().task.layout.store(id);
      if (spec.kind != StoreKind::timers || std::ranges::count(timer_stores_, id) > 0) continue;
      throw Error(fmt::format("the timers '{}' would never fire: call context.timers() in init()",
                              spec.name));
    }
  });
  started_ = true;
}

void ProcessorNode::process(const Message& message) {
  // When time jumps, what a node upstream sends for a later time must not overtake these.
  fire_timers(message.timestamp);
  current_ = {message.timestamp, message.key};
  origin_ = message.origin;
  try {
    processor_->process(as_record(message));
  } catch (...) {
    fail_or_skip(*message.origin);
  }
  origin_ = nullptr;
}

template <class Filter>
std::optional<ProcessorNode::Due> ProcessorNode::next_due(TimeDomain domain,
                                                          const Filter& counts) const {
  std::optional<Due> next;
  for (std::size_t alarm = 0; alarm < alarms_.size(); ++alarm) {
    if (alarms_[alarm]->domain() != domain) continue;
    const std::optional<Timestamp> due = alarms_[alarm]->due();
    if (due && (!next || *due < next->time) && counts(*alarms_[alarm], *due)) next = {alarm, *due};
  }
  return next;
}

std::optional<ProcessorNode::Due> ProcessorNode::next_free(Timestamp backlog_read_to) const {
  return next_due(TimeDomain::wall_clock, [&](const Alarm& alarm, Timestamp due) {
    return !alarm.waits_for_backlog() || due <= backlog_read_to;
  });
}

std::optional<ProcessorNode::Due> ProcessorNode::next_after_backlog() const {
  return next_due(TimeDomain::wall_clock,
                  [](const Alarm& alarm, Timestamp) { return alarm.waits_for_backlog(); });
}

void ProcessorNode::fire(std::size_t alarm, Timestamp now) {
  const RunningNode running(context().task.tracer, id());
  try {
    if (alarm >= alarms_.size())
      throw Runaway("init() did not ask for the same punctuations and timers at each start");
    alarms_[alarm]->fire(now, current_, context());
  } catch (...) {
    fail_or_skip({});
  }
}

bool ProcessorNode::catch_up_with_stream_time() {
  bool fired = false;
  while (const std::optional<Due> next = next_due(TimeDomain::stream_time, any_alarm)) {
    if (next->time > stream_time()) break;
    fire(next->alarm, stream_time());
    fired = true;
  }
  return fired;
}

bool ProcessorNode::has_timer_due() const {
  const std::optional<Due> next = next_due(TimeDomain::stream_time, only_timers);
  return next && next->time <= stream_time();
}

Holding ProcessorNode::holding() const {
  const std::optional<Due> next = next_due(TimeDomain::stream_time, only_timers);
  return {.first_held = next ? next->time : never, .last_timestamp = last_sent_};
}

void ProcessorNode::fire_timers(Timestamp time) {
  while (const std::optional<Due> next = next_due(TimeDomain::stream_time, only_timers)) {
    if (next->time > std::min(time, stream_time())) break;
    fire(next->alarm, stream_time());
  }
}

void ProcessorNode::send(const void* key, const void* value, const Forwarded& how) {
  if (context().spec.global) throw Error("a global store's processor cannot forward");
  if (!started_) throw Error("a processor cannot forward in init()");
  Origin origin = origin_ == nullptr ? Origin() : *origin_;
  if (how.headers) origin.headers = *how.headers;
  const Message message{.key = key,
                        .value = value,
                        .timestamp = how.timestamp.value_or(current_.timestamp),
                        .origin = &origin};
  if (message.timestamp < 0)
    throw Error(
        fmt::format("a record cannot be forwarded with the timestamp {}", message.timestamp));
  last_sent_ = message.timestamp;
  if (how.child.empty()) {
    forward(message);
    return;
  }
  const std::vector<NodeId>& children = context().spec.children;
  const auto child = std::ranges::find(children, how.child, [&](NodeId id) -> std::string_view {
    return context().task.layout.graph().nodes[id].name;
  });
  if (child == children.end()) throw Error(fmt::format("it has no child named '{}'", how.child));
  forward_to(static_cast<std::size_t>(child - children.begin()), message);
}

const void* ProcessorNode::current_key() const {
  if (started_ && origin_ == nullptr && current_.key == nullptr) {
    throw Error(
        "a ValueProcessor can forward only for a record, or for a timer with a key of the "
        "stream's type; a Processor can choose its keys");
  }
  return current_.key;
}

StoreId ProcessorNode::find_store(const detail::StoreDefinition& definition) const {
  const Graph& graph = context().task.layout.graph();
  const std::optional<StoreId> id = graph.store_named(definition.name);
  const bool reachable =
      id && (std::ranges::count(context().spec.stores, *id) > 0 ||
             (!graph.stores[*id].global_topic.empty() && !context().spec.global));
  if (!id || !reachable) {
    throw Error(
        fmt::format("it is not connected to store '{}': add that to its stores", definition.name));
  }
  require_fit(definition, graph.stores[*id]);
  return *id;
}

detail::StoreAccess& ProcessorNode::store(const detail::StoreDefinition& definition) {
  const StoreId id = find_store(definition);
  std::unique_ptr<detail::StoreAccess>& access = stores_[id];
  if (!access) access = make_store_access(context(), id, current_.timestamp);
  return *access;
}

void ProcessorNode::require_init(std::string_view action) const {
  if (context().spec.global)
    throw Error(fmt::format("a global store's processor cannot {}", action));
  if (started_) {
    throw Error(
        fmt::format("a processor can {} only in init(), or a restart would forget it; for "
                    "what depends on the data, set a timer",
                    action));
  }
}

detail::TimerAccess& ProcessorNode::timers(const detail::StoreDefinition& definition,
                                           TimeDomain domain,
                                           std::function<void(const void*, Timestamp)> callback) {
  require_init("ask for its timers");
  const StoreId id = find_store(definition);
  if (std::ranges::count(timer_stores_, id) > 0)
    throw Error(fmt::format("the timers '{}' have a callback already", definition.name));
  if (definition.after_backlog && domain != TimeDomain::wall_clock) {
    throw Error(
        fmt::format("the timers '{}' are on stream time, which moves only as the backlog is read: "
                    "leave after_backlog out",
                    definition.name));
  }
  timer_stores_.push_back(id);
  auto timers = std::make_unique<KeyTimers>(
      domain, definition.after_backlog, static_cast<state::TimerStore&>(*context().task.stores[id]),
      current_.timestamp, *definition.key_type == *processing_.key_type, std::move(callback));
  detail::TimerAccess& access = *timers;
  alarms_.push_back(std::move(timers));
  return access;
}

std::size_t ProcessorNode::schedule(Duration interval, TimeDomain domain,
                                    std::function<void(Timestamp)> callback) {
  require_init("schedule a punctuation");
  if (interval.count() < 1)
    throw Error(
        fmt::format("a punctuation's interval must be at least 1 ms, not {}", interval.count()));
  const bool on_stream_time = domain == TimeDomain::stream_time;
  // Committed, or each restart would fire it again for the same interval.
  Timestamp* last =
      on_stream_time
          ? &context().task.committed.value(fmt::format("punctuation:{}:{}:{}", context().spec.name,
                                                        alarms_.size(), interval.count()))
          : nullptr;
  alarms_.push_back(std::make_unique<Punctuator>(
      domain, interval, on_stream_time ? 0 : wall_clock(), last, std::move(callback)));
  return alarms_.size() - 1;
}

detail::MetricCell& ProcessorNode::metric(Metric::Kind kind, const std::string& name,
                                          const std::string& help) {
  metrics::reserve_metric_name(kind, name, help);
  const auto own = context().task.metrics.nodes[id()].own.lock();
  metrics::ProcessorMetric& metric = (*own)[name];
  metric.kind = kind;
  metric.help = help;
  return metric.cell;
}

void ProcessorNode::cancel(std::size_t schedule) {
  static_cast<Punctuator&>(*alarms_[schedule]).cancel();
}

}  // namespace weir::operators
