#include "topologies/cluster.hpp"

#include <algorithm>

#include "coordination/advance_request.hpp"
#include "journal/initial_state.hpp"

namespace weir::topologies {
namespace {

// Live instances have something to do each hour, so a span costs time in proportion. Beyond a
// month, only a day's last such turn is run.
constexpr Duration exact_advance = std::chrono::days(30);
constexpr Duration coarse_step = std::chrono::days(1);
constexpr Duration longest_advance = std::chrono::days(36'500);

config::Settings settings_of(const ClusterOptions& options) {
  Config config = options.config;
  if (!config.properties().contains("application.id")) config.set("application.id", "app");
  return config::Settings::from(config);
}

std::string_view in_words(Host::State state) {
  switch (state) {
    case Host::State::down:
      return "not running";
    case Host::State::running:
      return "running";
    case Host::State::paused:
      return "paused";
    case Host::State::stopping:
      return "stopping";
    case Host::State::disconnected:
      return "disconnected";
  }
  return {};
}

std::string_view verb_for(faults::Fault::Kind kind) {
  if (kind == faults::Fault::Kind::pause) return "be paused";
  return kind == faults::Fault::Kind::expire_transaction ? "have its transaction expire"
                                                         : to_string(kind);
}

void require_short(Duration period) {
  if (period.count() < 0 || period > faults::longest_fault)
    throw world::InvalidStep("a fault can last from 0 ms to a day");
}

bool is_live(const Host& host) {
  return host.state() == Host::State::running || host.state() == Host::State::stopping;
}

}  // namespace

void Cluster::TracingLogger::write(Severity severity, std::string_view message) {
  trace.note("log: {}", message);
  if (severity >= Severity::warning && std::ranges::count(warnings, message) == 0)
    warnings.emplace_back(message);
}

Cluster::Cluster(const ClusterOptions& options)
    : options_(options),
      scheduler_(options.seed, {options.trace, options.story}),
      logger_(scheduler_.trace()),
      broker_(scheduler_),
      services_(journal_, scheduler_.trace()),
      producer_(broker_, options.producers) {
  journal_.meter.limit(options.limits);
  add_release(options.topology, settings_of(options), 1);
  journal_.initial_state = options.initial_state;
  if (options.initial_state)
    write_initial_state(*options.initial_state, layout(), settings(), broker_);
}

void Cluster::produce(const InputRecord& input) {
  const broker::Partition& log = producer_.append(input);
  journal_.inputs.push_back(
      {&log, log.high_watermark() - 1, std::exchange(at_rest_, false), scheduler_.turns()});
  journal_.meter.produced(log.at(log.high_watermark() - 1).record.view());
}

void Cluster::produce_aborted(std::span<const InputRecord> inputs) {
  ++journal_.faults["aborted_input"];
  producer_.append_aborted(inputs);
  for (const InputRecord& input : inputs)
    journal_.meter.produced({.key = input.key, .value = input.value, .headers = input.headers});
}

void Cluster::advance(Duration by) {
  if (any_live() && by > longest_advance) {
    throw world::InvalidStep(
        "the wall clock can move by at most 36500 days in one step while an instance runs");
  }
  if (after(now(), by) > never / 2) throw world::InvalidStep("the wall clock cannot move that far");
  run_until(now() + by.count());
}

void Cluster::advance_stream_time(Timestamp to) {
  if (broker_.down()) {
    run_until(broker_.down_until());
    while (broker_.down()) take_turn();
  }
  scheduler_.trace().tell("stream time is asked to advance to {}", to);
  client::WriteListener nobody;
  client::Client client(broker_, nobody);
  VirtualClock clock(scheduler_);
  coordination::TopicSetup setup(topology()(), settings(), client, clock, logger_);
  begin_wait();
  while (!setup.done()) {
    if (setup.step() != Progress::worked) take_turn();
  }
  coordination::AdvanceRequest request(setup.layout(), client, clock, to);
  while (!request.done()) {
    if (request.step() != Progress::worked) take_turn();
  }
  journal_.advanced_to = std::max(journal_.advanced_to, to);
}

void Cluster::outage(Duration period) {
  require_short(period);
  ++journal_.faults["outage"];
  broker_.go_down(period);
}

void Cluster::slow_down(const std::string& topic, std::optional<std::int32_t> partition,
                        Duration period) {
  require_short(period);
  const auto found = std::ranges::find(layout().topics(), topic, &TopicLayout::name);
  if (found == layout().topics().end())
    throw world::InvalidStep("the topology has no topic '" + topic + "'");
  if (partition && (*partition < 0 || *partition >= found->partitions))
    throw world::InvalidStep(fmt::format("topic '{}' has no partition {}", topic, *partition));
  ++journal_.faults["slow"];
  scheduler_.trace().tell("nothing can be fetched from {}{} for {} ms", topic,
                          partition ? fmt::format("/{}", *partition) : "", period.count());
  for (std::int32_t each = 0; each < found->partitions; ++each) {
    if (each == partition.value_or(each)) broker_.slow_down({topic, each}, period);
  }
}

void Cluster::slow_work(const SlowWork& cost) {
  require_short(cost.per_input);
  require_short(cost.per_output);
  if (cost.after < 0 || cost.records.value_or(1) < 1)
    throw world::InvalidStep(
        "slow work needs an `after` of at least 0, and `records` of at least 1");
  ++journal_.faults["slow_work"];
  scheduler_.trace().tell("{}each input takes {} ms of work, and each output {} ms",
                          cost.after > 0 ? fmt::format("after {} more records, ", cost.after) : "",
                          cost.per_input.count(), cost.per_output.count());
  journal_.slow_work = cost;
}

void Cluster::rewind(const std::string& topic) {
  for (const auto& [number, each] : hosts_) {
    if (each.state() == Host::State::down) continue;
    throw world::InvalidStep(
        fmt::format("offsets can be rewound only while no instance runs, and instance {} is {}",
                    number, in_words(each.state())));
  }
  std::vector<TopicPartition> inputs;
  for (const TaskId task : layout().tasks()) {
    for (const NodeId source : layout().inputs(task)) {
      const NodeSpec& node = layout().graph().nodes[source];
      if (!node.repartition && (topic.empty() || topic == node.topic))
        inputs.push_back(layout().input_partition(task, source));
    }
  }
  if (inputs.empty()) throw world::InvalidStep("no task has topic '" + topic + "' as an input");

  const std::string& group = layout().application_id();
  const auto is_held = [&](const TopicPartition& input) {
    return broker_.offsets.is_pending(group, input);
  };
  begin_wait();
  while (std::ranges::any_of(inputs, is_held)) {
    if (!take_turn()) scheduler_.move_clock_to(scheduler_.next_timer().value_or(now() + 1));
  }
  for (const TopicPartition& input : inputs) {
    std::optional<CommittedOffset> committed = broker_.offsets.last_committed(group, input);
    if (!committed) continue;
    journal_.rewinds.emplace(input,
                             journal::Journal::Rewind{committed->offset, journal_.attempts_ended});
    committed->offset = broker_.topics.at(input).start();
    scheduler_.trace().tell("{}/{} is rewound", input.topic, input.partition);
    broker_.offsets.commit(group, {&*committed, 1});
  }
}

void Cluster::start(int instance) {
  begin_wait();
  while (state(instance) == Host::State::stopping && take_turn_towards_rest()) {
  }
  require(state(instance) == Host::State::down, instance, "start");
  host(instance).start();
}

bool Cluster::allows(int instance, const faults::Fault& fault) const {
  using enum Host::State;
  if (fault.waits() || fault.strikes_brokers()) return true;
  const Host::State now = state(instance);
  if (fault.kind == faults::Fault::Kind::crash) {
    // An instance that is down already can still lose its disk.
    return now != down || (fault.disk != DiskFate::kept && hosts_.contains(instance));
  }
  return now == running || (now == stopping && fault.kind != faults::Fault::Kind::stop);
}

void Cluster::inject(int instance, const faults::Fault& fault) {
  require(allows(instance, fault), instance, verb_for(fault.kind));
  require_short(fault.silence);
  if (fault.strikes_brokers() && !fault.waits()) {
    strike_brokers(sites_.back(), fault.kind);
  } else {
    host(instance).inject(fault);
  }
}

void Cluster::resume(int instance) {
  require(state(instance) == Host::State::paused, instance, "resume");
  const Timestamp expires_at = after(host(instance).paused_at(), settings().session_timeout);
  if (now() < expires_at) run_until(expires_at);
  host(instance).resume();
}

void Cluster::reconnect(int instance) {
  require(state(instance) == Host::State::disconnected, instance, "reconnect");
  host(instance).reconnect();
}

void Cluster::ask_for_lease(int instance) {
  if (state(instance) != Host::State::down) host(instance).ask_for_lease();
}

std::vector<Cluster::Unfired> Cluster::unfired(std::optional<int> instance) const {
  std::vector<Unfired> all;
  for (const auto& [number, each] : hosts_) {
    if (number != instance.value_or(number)) continue;
    for (const faults::Fault& fault : each.armed()) {
      all.push_back({fault.label,
                     fmt::format("the {} of instance {} is still armed, so it tested nothing: the "
                                 "instance never got to that point with work in hand",
                                 to_string(fault.kind), number)});
    }
  }
  if (instance) return all;
  for (const journal::Services::EffectFault& fault : services_.armed()) {
    all.push_back(
        {fault.label, fmt::format("the fail_effect is still armed, so it tested nothing: {} called",
                                  fault.effect.empty() ? "no effect was"
                                                       : "effect '" + fault.effect + "' was not")});
  }
  return all;
}

void Cluster::disarm() {
  for (auto& [number, each] : hosts_) each.disarm();
  services_.disarm();
}

void Cluster::settle() {
  begin_wait();
  while (take_turn_towards_rest()) {
  }
  at_rest_ = at_rest_ || any_live();
  settled_at_turn_ = scheduler_.turns();
}

void Cluster::run(std::int64_t turns) {
  constexpr std::size_t turns_per_commit = 24;
  begin_wait();
  for (; turns > 0 && take_turn_towards_rest(); --turns) {
    for (auto& [number, running] : hosts_) {
      if (running.instance() != nullptr && scheduler_.random().one_in(turns_per_commit))
        running.make_commit_due();
    }
  }
}

Host::State Cluster::state(int instance) const {
  const auto found = hosts_.find(instance);
  return found == hosts_.end() ? Host::State::down : found->second.state();
}

bool Cluster::any_live() const {
  return std::ranges::any_of(hosts_, [](const auto& entry) { return is_live(entry.second); });
}

bool Cluster::clock_makes_work() const {
  return settings().idle_advance ||
         std::ranges::count(layout().graph().nodes, NodeKind::processor, &NodeSpec::kind) > 0;
}

std::vector<const instance::Instance*> Cluster::live_instances() const {
  std::vector<const instance::Instance*> instances;
  for (const auto& [number, each] : hosts_) {
    if (is_live(each)) instances.push_back(each.instance());
  }
  return instances;
}

std::vector<const worker::OwnedTask*> Cluster::owned_tasks() const {
  std::vector<const worker::OwnedTask*> owned;
  for (const instance::Instance* instance : live_instances())
    std::ranges::copy(instance->tasks(), std::back_inserter(owned));
  return owned;
}

std::vector<const task::Task*> Cluster::running_tasks() const {
  std::vector<const task::Task*> running;
  for (const worker::OwnedTask* task : owned_tasks()) {
    if (task->running()) running.push_back(&task->task());
  }
  return running;
}

std::set<TaskId> Cluster::idling_tasks() const {
  std::set<TaskId> idling;
  for (const worker::OwnedTask* task : owned_tasks()) {
    if (task->idling()) idling.insert(task->task().id());
  }
  return idling;
}

bool Cluster::idles_for_now(std::size_t waits_so_far) const {
  return waits_so_far < layout().graph().nodes.size() &&
         settings().max_task_idle <= std::chrono::hours(1) && !idling_tasks().empty();
}

std::vector<const restore::GlobalStores*> Cluster::global_stores() const {
  std::vector<const restore::GlobalStores*> stores;
  for (const instance::Instance* instance : live_instances()) {
    if (instance->globals() != nullptr) stores.push_back(instance->globals());
  }
  return stores;
}

Host& Cluster::host(int instance) {
  if (const auto found = hosts_.find(instance); found != hosts_.end()) return found->second;
  return hosts_.try_emplace(instance, instance, sites_.back(), options_.disks()).first->second;
}

void Cluster::require(bool allowed, int instance, std::string_view verb) const {
  if (allowed) return;
  throw world::InvalidStep(
      fmt::format("instance {} cannot {}: it is {}", instance, verb, in_words(state(instance))));
}

// Far more than a rebalance and a restore take, and than a cycle that comes to an end, even if each
// byte of input became a record.
void Cluster::begin_wait() {
  clock_moves_ = 0;
  const std::uint64_t parts = layout().tasks().size() + (hosts_.size() * settings().workers);
  const std::uint64_t per_byte = 4 * layout().graph().nodes.size();
  journal_.meter.begin_wait(scheduler_.turns(),
                            (200 * parts * parts) + broker_.topics.records_written() +
                                (per_byte * static_cast<std::uint64_t>(producer_.bytes())));
}

bool Cluster::take_turn() {
  const bool taken = scheduler_.run_one();
  journal_.meter.check(scheduler_.turns());
  return taken;
}

bool Cluster::make_commits_due() {
  bool committing = false;
  for (auto& [number, each] : hosts_) committing = each.make_commit_due() || committing;
  return committing;
}

bool Cluster::take_turn_towards_rest() {
  if (take_turn()) return true;
  if (make_commits_due()) return true;
  const std::optional<Timestamp> timer = scheduler_.next_timer();
  if (!timer || !any_live() || !scheduler_.has_timeout()) return false;
  scheduler_.move_clock_to(*timer);
  // Waiting out a timeout then takes turns in proportion, and that is no livelock.
  constexpr int most_clock_moves = 200'000;
  if (const int moves = clock_moves_ + 1; moves < most_clock_moves && clock_makes_work()) {
    begin_wait();
    clock_moves_ = moves;
  }
  return true;
}

// Leaves what falls due at `time` itself waiting for its turn.
void Cluster::run_until(Timestamp time) {
  const Timestamp exact_until = after(now(), exact_advance);
  while (now() < time) {
    begin_wait();
    while (take_turn()) {
    }
    Timestamp next = scheduler_.next_timer().value_or(time);
    // Its commits go first, or their transactions would time out in the jump.
    if (now() >= exact_until && !make_commits_due())
      next = std::max(next, after(now(), coarse_step));
    if (!scheduler_.has_ready()) scheduler_.move_clock_to(std::min(next, time));
  }
}

}  // namespace weir::topologies
