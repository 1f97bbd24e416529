#include "cluster/cluster.hpp"

#include <algorithm>

#include "coordination/advance_request.hpp"

namespace weir::sim {
namespace {

// Live instances have something to do each hour, so a span costs time in proportion. Beyond a
// month, only a day's last such turn is run.
constexpr Duration exact_advance = std::chrono::days(30);
constexpr Duration coarse_step = std::chrono::days(1);
constexpr Duration longest_advance = std::chrono::days(36'500);

Settings settings_of(const ClusterOptions& options) {
  Config config = options.config;
  if (!config.properties().contains("application.id")) config.set("application.id", "app");
  return Settings::from(config);
}

Layout layout_of(const ClusterOptions& options) {
  const Topology topology = options.topology();
  std::map<std::string, std::int32_t> partitions = options.partitions;
  for (const std::string& topic : external_topics(topology.graph())) partitions.emplace(topic, 1);
  return {topology, settings_of(options).application_id, partitions};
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
  }
  return {};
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
    : scheduler_(options.seed, options.trace),
      logger_(scheduler_.trace()),
      broker_(scheduler_),
      layout_(layout_of(options)),
      site_{options.topology, settings_of(options), layout_, broker_, journal_,
            logger_,          options.decorate_log},
      disks_(options.disks) {
  for (const TopicLayout& topic : layout_.topics()) {
    if (topic.role != TopicRole::external) continue;
    throw_if_refused(broker_.topics.create({topic.name, topic.partitions}), "set up the cluster");
  }
}

void Cluster::produce(const InputRecord& input) {
  Topic* topic = broker_.topics.find(input.topic);
  if (topic == nullptr) throw InvalidStep("the topology has no topic '" + input.topic + "'");
  const auto count = static_cast<std::int32_t>(topic->partitions.size());
  std::int32_t partition = 0;
  if (input.partition) {
    partition = *input.partition;
  } else {
    partition = input.key ? partition_for(*input.key, count)
                          : static_cast<std::int32_t>(null_keys_produced_++ % count);
  }
  if (partition < 0 || partition >= count) {
    throw InvalidStep(fmt::format("topic '{}' has no partition {}", input.topic, partition));
  }
  Record record{input.key, input.value, input.timestamp.value_or(now()), input.headers};
  const RecordView view = record.view();
  scheduler_.trace().mix(partition, view.key.value_or("null"), view.value.value_or("null"),
                         view.timestamp);
  produced_bytes_ += 1 + std::ssize(view.key.value_or("")) + std::ssize(view.value.value_or(""));
  topic->partitions[static_cast<std::size_t>(partition)].append(std::move(record), nullptr, 0);
}

void Cluster::advance(Duration by) {
  if (any_live() && by > longest_advance) {
    throw InvalidStep(
        "the wall clock can move by at most 36500 days in one step while an instance runs");
  }
  if (after(now(), by) > never / 2) throw InvalidStep("the wall clock cannot move that far");
  run_until(now() + by.count());
}

void Cluster::advance_stream_time(Timestamp to) {
  scheduler_.trace().note("stream time is asked to advance to {}", to);
  WriteListener nobody;
  Client client(broker_, nobody);
  VirtualClock clock(scheduler_);
  TopicSetup setup(site_.topology(), site_.settings, client, clock, logger_);
  begin_wait();
  while (!setup.done()) {
    if (setup.step() != Progress::worked) take_turn();
  }
  AdvanceRequest request(setup.layout(), client, clock, to);
  while (!request.done()) {
    if (request.step() != Progress::worked) take_turn();
  }
  journal_.advanced_to = std::max(journal_.advanced_to, to);
}

void Cluster::rebalance() {
  scheduler_.trace().note("a rebalance is forced");
  broker_.group(settings().application_id).rebalance();
}

void Cluster::compact() {
  scheduler_.trace().note("the topics are compacted");
  broker_.topics.compact(now());
}

void Cluster::start(int instance) {
  begin_wait();
  while (state(instance) == Host::State::stopping && take_turn_towards_rest()) {
  }
  require(instance, {Host::State::down}, "start");
  host(instance).start();
}

void Cluster::stop(int instance) {
  require(instance, {Host::State::running}, "stop");
  host(instance).stop();
}

void Cluster::inject(int instance, const Fault& fault) {
  using enum Host::State;
  if (fault.at == FaultPoint::now && fault.kind == Fault::Kind::crash) {
    // An instance that is down already can still lose its disk.
    if (fault.disk == DiskFate::kept || !hosts_.contains(instance)) {
      require(instance, {running, paused, stopping}, "crash");
    }
  } else if (fault.at == FaultPoint::now) {
    require(instance, {running, stopping}, "be paused");
  }
  host(instance).inject(fault);
}

void Cluster::resume(int instance) {
  require(instance, {Host::State::paused}, "resume");
  const Timestamp expires_at = after(host(instance).paused_at(), settings().session_timeout);
  if (now() < expires_at) run_until(expires_at);
  host(instance).resume();
}

void Cluster::settle() {
  begin_wait();
  while (take_turn_towards_rest()) {
  }
}

void Cluster::run(std::int64_t turns) {
  constexpr std::size_t turns_per_commit = 24;
  begin_wait();
  for (; turns > 0 && take_turn_towards_rest(); --turns) {
    for (auto& [number, running] : hosts_) {
      if (is_live(running) && scheduler_.random().one_in(turns_per_commit))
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
         std::ranges::count(layout_.graph().nodes, NodeKind::processor, &NodeSpec::kind) > 0;
}

std::vector<const OwnedTask*> Cluster::owned_tasks() const {
  std::vector<const OwnedTask*> owned;
  for (const auto& [number, live] : hosts_) {
    if (!is_live(live) || live.instance()->tasks() == nullptr) continue;
    for (const auto& [id, task] : live.instance()->tasks()->all()) owned.push_back(task.get());
  }
  return owned;
}

std::vector<const Task*> Cluster::running_tasks() const {
  std::vector<const Task*> running;
  for (const OwnedTask* task : owned_tasks()) {
    if (task->running()) running.push_back(&task->task());
  }
  return running;
}

std::set<TaskId> Cluster::idling_tasks() const {
  std::set<TaskId> idling;
  for (const OwnedTask* task : owned_tasks()) {
    if (task->idling()) idling.insert(task->task().id());
  }
  return idling;
}

std::vector<const GlobalStores*> Cluster::global_stores() const {
  std::vector<const GlobalStores*> stores;
  for (const auto& [number, live] : hosts_) {
    if (is_live(live) && live.instance()->globals() != nullptr)
      stores.push_back(live.instance()->globals());
  }
  return stores;
}

Host& Cluster::host(int instance) {
  if (const auto found = hosts_.find(instance); found != hosts_.end()) return found->second;
  return hosts_.try_emplace(instance, instance, site_, disks_()).first->second;
}

void Cluster::require(int instance, std::initializer_list<Host::State> states,
                      std::string_view verb) {
  if (std::ranges::count(states, state(instance)) > 0) return;
  throw InvalidStep(
      fmt::format("instance {} cannot {}: it is {}", instance, verb, in_words(state(instance))));
}

// Far more than any topology needs that comes to an end, even if each byte of input became a
// record.
void Cluster::begin_wait() {
  clock_moves_ = 0;
  const std::uint64_t parts = layout_.tasks().size() + hosts_.size();
  const std::uint64_t per_byte = 4 * layout_.graph().nodes.size();
  turn_limit_ = scheduler_.turns() + 500'000 + (200 * parts * parts) +
                (per_byte * static_cast<std::uint64_t>(produced_bytes_));
  record_limit_ = broker_.topics.records_written() + (turn_limit_ - scheduler_.turns());
}

bool Cluster::take_turn() {
  if (scheduler_.turns() > turn_limit_ || broker_.topics.records_written() > record_limit_) {
    throw Livelock("the cluster never comes to rest; does the topology feed its own input?");
  }
  return scheduler_.run_one();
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
  // Waiting out a time-out then takes turns in proportion, and that is no livelock.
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

}  // namespace weir::sim
