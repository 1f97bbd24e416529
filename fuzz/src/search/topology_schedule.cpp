// Aims faults at topologies: at the engine's fault points, and at instances that have work.
#include <algorithm>
#include <array>
#include <chrono>
#include <ranges>

#include "document/limits.hpp"
#include "search/fault_schedule.hpp"
#include "topologies/topic_faults.hpp"

namespace weir::searching {
namespace {

using namespace std::chrono_literals;
using faults::Fault;
using faults::Kind;
using State = topologies::Host::State;

class TopologySchedule final : public FaultSchedule {
 public:
  using FaultSchedule::FaultSchedule;

 private:
  const topologies::Application& application() const { return run_.applications()[application_]; }
  bool clock_makes_work() const { return run_.applications().clock_makes_work(); }
  int& instances() { return instances_[application_]; }

  void begin() override {
    for (const format::Application& each : run_.scenario().applications)
      instances_.push_back(std::max(each.instances, 1));
    if (random_.one_in(12)) take_any_application_down();
  }

  void begin_slice() override {
    if (random_.one_in(24)) take_any_application_down();
    if (not_upgraded_.empty() || random_.one_in(2)) return;
    // While two releases overlap, a task can also move back to the old one.
    application_ = 0;
    random_.one_in(2) ? upgrade_next_instance() : move_last_task();
  }

  // With nobody reading, the input piles up.
  void take_any_application_down() {
    pick_application();
    take_all_down();
  }

  void interrupt(const choices::Interlude& interlude) override {
    using enum choices::Interlude::Kind;
    if (interlude.kind == restart) restart_instances();
    if (interlude.kind == move_task) move_last_task();
    if (interlude.kind == wait) let_time_pass(Duration(interlude.millis));
    if (interlude.kind == set_clock_off) skew_last_reader(Duration(interlude.millis));
  }

  void skew_last_reader(Duration skew) {
    for (const faults::FaultType& type : faults::fault_table) {
      if (!type.takes(faults::field::skew) || !is_allowed(type.kind)) continue;
      Fault fault = with_any_fields({type.kind});
      fault.instance = last_reader();
      if (skew != 0s) fault.skew = skew;
      add_settled(fault);
    }
  }

  int last_reader() {
    for (const journal::Attempt& attempt : std::views::reverse(application().journal().attempts)) {
      if (std::ranges::count(attempt.events, journal::TaskEvent::Kind::consumed,
                             &journal::TaskEvent::kind) > 0)
        return attempt.instance;
    }
    return 0;
  }

  // Nothing if the test allows neither a crash nor a stop.
  std::optional<Fault> any_end(int instance) {
    if (is_allowed(Kind::crash) && !(is_allowed(Kind::stop) && random_.one_in(3)))
      return any_crash(instance);
    if (!is_allowed(Kind::stop)) return std::nullopt;
    return Fault{Kind::stop, instance};
  }

  void revive_all() {
    for (int instance = 0; instance < instances(); ++instance) run_.revive(application_, instance);
  }

  void restart_instances() {
    const std::optional<int> only = random_.one_in(4) ? std::optional(last_reader()) : std::nullopt;
    for (int instance = 0; instance < instances(); ++instance) {
      const std::optional<Fault> end = any_end(instance);
      if (end && instance == only.value_or(instance))
        run_.attempt({*end, end->kind == Kind::stop, application_});
    }
    revive_all();
  }

  // Its owner goes away, and one that went before is back.
  void move_last_task() {
    const std::optional<Fault> end = any_end(last_reader());
    if (!end) return;
    if (instances() == 1 && is_allowed(Kind::add_instance)) add_instance();
    revive_all();
    add_settled(*end);
  }

  void let_time_pass(Duration by) {
    if (!is_allowed(Kind::advance)) return;
    by = by > 0ms ? std::min<Duration>(by, std::chrono::days(32)) : any_wait();
    by = advance_while_cheap(by);
    if (by <= 0ms || !is_allowed(Kind::stop) || run_.applications().size() > 1) return;
    // Time costs nothing while no instance runs. The offsets must outlast it.
    for (int instance = 0; instance < instances(); ++instance) {
      run_.revive(application_, instance);
      add_settled(Fault{Kind::stop, instance});
    }
    if (!application().any_live())
      add_settled(step::Advance{std::min<Duration>(by, std::chrono::days(6))});
    revive_all();
  }

  void upgrade() override {
    application_ = 0;
    const process::PlannedUpgrade planned = run_.planned_upgrade();
    const bool rolling = planned.rolling && (!planned.at_once || random_.one_in(2));
    if (random_.one_in(2)) let_run();
    run_.wake_all();
    if (!rolling || random_.one_in(4)) return add(planned.step(rolling));
    // Old and new instances then share the next slices' records.
    if (instances() == 1 && is_allowed(Kind::add_instance)) add_instance();
    for (int instance = 0; instance < instances(); ++instance)
      not_upgraded_.insert(not_upgraded_.begin() + random_.between(0, instance), instance);
    for (auto left = random_.between(1, std::max(instances() - 1, 1)); left > 0; --left)
      upgrade_next_instance();
    // A restart has left the tasks with the old ones.
    if (random_.one_in(2)) move_last_task();
  }

  void upgrade_next_instance() {
    step::Upgrade step = run_.planned_upgrade().step(false);
    step.how.instance = not_upgraded_.back();
    not_upgraded_.pop_back();
    run_.attempt({std::move(step), settles()});
  }

  process::FaultSet idle() const override {
    return process::idle_faults(application().layout(), !application().journal().calls.empty());
  }

  void inject(const faults::FaultType& type) override {
    switch (type.kind) {
      case Kind::crash:
        return aim(any_crash());
      case Kind::delete_offsets:
        return lose_offsets({type.kind});
      case Kind::add_instance:
        return add_instance();
      case Kind::advance:
        advance_while_cheap(any_wait());
        return;
      case Kind::advance_stream_time:
        return advance_stream_time();
      default:
        break;
    }
    if (type.is(faults::trait::comes_in_storms) && random_.one_in(3)) return storm(type.kind);
    if (type.takes(faults::field::at)) return aim({type.kind});
    if (type.target == faults::Target::topics) return change_topic({type.kind});
    const Fault fault = with_any_fields({type.kind});
    // Settling would wait until a fault of the brokers is over.
    type.target == faults::Target::cluster ? add_unsettled(fault) : add(fault);
  }

  Fault with_any_fields(Fault fault) {
    using namespace faults::field;
    const faults::FaultType& type = fault.type();
    if (type.takes(faults::field::after)) fault.after = random_.between(0, 6);
    if (type.takes(send_error) && random_.one_in(4)) fault.send_error = SendError::too_large;
    if (type.takes(applied)) fault.applied = random_.one_in(2);
    if (type.takes(topic)) {
      fault.topic = random_.pick(external_sources(application().layout().graph()));
      const std::int32_t count = run_.scenario().topics.at(fault.topic).partitions;
      if (!random_.one_in(3))
        fault.partition = static_cast<std::int32_t>(random_.between(0, count - 1));
    }
    if (type.takes(period)) fault.period = any_period();
    if (type.takes(effect_error) && !random_.one_in(2)) fault.effect_error = EffectError::timed_out;
    if (type.takes(work)) fault.work = any_slow_work();
    if (type.takes(faults::field::instance))
      fault.instance = type.target == faults::Target::call ? busy_instance() : any_instance();
    if (constexpr Duration most(choices::most_skew_millis); type.takes(skew))
      fault.skew = random_.pick(std::array<Duration, 5>{-most, -300ms, 0s, 300ms, most});
    return fault;
  }

  // Stretches of every order of size: a commit takes tens of turns, and a handoff hundreds.
  void let_run() override {
    const std::int64_t longest = std::int64_t{4} << random_.below(8);
    add_unsettled(step::Run{random_.between(1, longest)});
  }

  bool settles() override { return random_.one_in(4); }

  int any_instance() { return static_cast<int>(random_.between(0, instances() - 1)); }

  // Mostly one that has a task, since a fault on any other tests little.
  int busy_instance() {
    int instance = any_instance();
    for (int tries = 0; tries < 2 && !has_task(instance); ++tries) instance = any_instance();
    return instance;
  }

  bool has_task(int instance) const {
    if (application().state(instance) != State::running) return false;
    return !application().hosts().at(instance).instance()->tasks().empty();
  }

  // With a punctuation that fires each second, minutes would take all of a search's time.
  Duration any_period() {
    return random_.pick(std::array<Duration, 4>{100ms, 2s, 20s, clock_makes_work() ? 12s : 6min});
  }

  Fault any_crash(int instance = 0) {
    std::vector fates{DiskFate::kept};
    for (const DiskFate fate : {DiskFate::lost, DiskFate::unsynced_lost}) {
      if (is_on(faults::kind_of(fate))) fates.push_back(fate);
    }
    return {.kind = Kind::crash, .instance = instance, .disk = random_.pick(fates)};
  }

  // Commits happen anyway, but a fault in a restore or a handoff needs one to be triggered.
  void aim(Fault fault) {
    using enum FaultPoint;
    fault.at =
        random_.pick(std::array{now, now, now, before_commit, before_commit, during_commit,
                                after_commit, during_restore, during_restore, during_handover});
    // At the other points, no transaction is open.
    if (fault.type().is(faults::trait::needs_transaction))
      fault.at = random_.pick(std::array{now, before_commit, before_commit, during_commit});
    if (fault.type().is(faults::trait::needs_transaction) && !application().settings().exactly_once)
      return aim_at_open_transaction({fault.kind});
    if (!fault.hits_cluster_now()) fault.instance = busy_instance();
    if (fault.at == during_restore && is_on(Kind::crash) && !random_.one_in(3)) {
      add_unsettled(any_crash(fault.instance));
      add_unsettled(fault);
      add(Fault{Kind::start, fault.instance});
      return;
    }
    add(fault);
    if (fault.at == during_handover && is_on(Kind::add_instance)) add_instance();
  }

  // Under at-least-once, a transaction is seldom open at a fault point, so this waits for one.
  void aim_at_open_transaction(Fault fault) {
    const auto is_open = [](const journal::Attempt::Writes& writes) {
      return writes.transaction != nullptr && *writes.transaction == broker::Verdict::open;
    };
    for (int tries = 0; tries < 16 && !application().world().is_at_rest(); ++tries) {
      for (const journal::Attempt& attempt : application().journal().attempts) {
        fault.instance = attempt.instance;
        if (is_open(attempt.outputs) || is_open(attempt.changelogs)) return add(fault);
      }
      add_unsettled(step::Run{4});
    }
  }

  void storm(Kind kind) {
    for (std::size_t rounds = 2 + random_.below(4); rounds > 0; --rounds) {
      add_unsettled(Fault{kind});
      if (is_on(Kind::stop) && random_.one_in(3)) add_unsettled(Fault{Kind::stop, any_instance()});
      run_.revive(application_, any_instance(), false);
      let_run();
    }
  }

  void take_all_down() {
    if (!is_on(Kind::stop) && !is_on(Kind::crash)) return;
    for (int instance = 0; instance < instances(); ++instance)
      add(Fault{is_on(Kind::stop) ? Kind::stop : Kind::crash, instance});
  }

  void add_instance() {
    if (instances() < document::max_instances) add(Fault{Kind::start, instances()++});
  }

  // The offsets are deleted, or expire while the application is stopped.
  void lose_offsets(const Fault& deletion) {
    if (random_.one_in(2)) take_all_down();
    if (application().any_live() || clock_makes_work() || random_.one_in(2)) {
      add(deletion);
    } else {
      add(step::Advance{std::chrono::days(8)});
    }
  }

  void change_topic(Fault fault) {
    const faults::FaultType& type = fault.type();
    const TopicLayout& topic =
        *random_.pick(topologies::topics_open_to(fault.kind, application().layout()));
    fault.topic = topic.name;
    if ((type.required & faults::field::partitions) != 0)
      fault.partitions = topic.partitions + static_cast<std::int32_t>(random_.between(1, 2));
    if (type.takes(faults::field::config)) {
      // Neither can refuse a record that the test's own settings let through.
      fault.config = {{"retention.ms", "0"}};
      if (!run_.scenario().topics.contains(topic.name) ||
          run_.scenario().topics.at(topic.name).config.empty())
        fault.config["max.message.bytes"] = "2097152";
    }
    if (type.takes(faults::field::before_offset)) {
      const auto partition = static_cast<std::int32_t>(random_.between(0, topic.partitions - 1));
      fault.partition = partition;
      fault.offset = application().committed({topic.name, partition}).offset;
    } else if (topic.read) {
      // An input can be replaced only once all of it has been read.
      run_.attempt({step::Run{1}});
    }
    add(std::move(fault));
  }

  // A few slow records outlast a transaction, and so do the outputs of one cache flush.
  SlowWork any_slow_work() {
    SlowWork cost{random_.pick(std::array<Duration, 4>{0ms, 50ms, 1s, 3s})};
    if (clock_makes_work()) {
      // Or the work that the clock makes would move the clock, and the cluster would never rest.
      cost.records = random_.between(1, 16);
    } else if (random_.one_in(2)) {
      cost.per_output = random_.pick(std::array<Duration, 2>{50ms, 2s});
    }
    if (random_.one_in(3)) cost.after = random_.between(1, 16);
    // Not even a flush of all the input may look like a hang.
    const Duration most = application().settings().longest_step / (2 * std::ssize(records_) + 8);
    cost.per_input = std::min(cost.per_input, most);
    cost.per_output = std::min(cost.per_output, most);
    return cost;
  }

  void advance_stream_time() {
    if (produced_ == 0) return;
    if (const auto time = random_.pick(records_.first(produced_)).timestamp)
      add(step::AdvanceStreamTime{*time});
  }

  // Up to past the day for which compaction keeps tombstones, or to where a minute, an hour or a
  // day ends.
  Duration any_wait() {
    if (!random_.one_in(4))
      return random_.pick(std::array<Duration, 8>{50ms, 100ms, 1s, 9s, 31s, 31s, 61min, 25h});
    const Duration unit = random_.pick(std::array<Duration, 3>{1min, 1h, 24h});
    const Duration early = random_.pick(std::array<Duration, 4>{-200ms, 1ms, 200ms, 30s});
    return unit - (Duration(application().world().now()) + early + unit) % unit;
  }

  // In growing pieces. Returns what is left.
  Duration advance_while_cheap(Duration by) {
    constexpr std::uint64_t cheap_turns = 600;
    for (Duration piece = clock_makes_work() ? 200ms : by; by > 0ms; piece *= 8) {
      const std::uint64_t before = application().world().turns();
      add(step::Advance{std::min(piece, by)});
      by -= piece;
      if (application().world().turns() - before > cheap_turns) break;
    }
    return by;
  }

  void revive_but_for_one_in(std::size_t left) override {
    for (std::size_t each = 0; each < instances_.size(); ++each) {
      for (int instance = 0; instance < instances_[each]; ++instance) {
        const State state = run_.applications()[each].state(instance);
        if (state == State::running || state == State::stopping || random_.one_in(left)) continue;
        if (random_.one_in(2)) let_run();
        run_.revive(each, instance, random_.one_in(4));
      }
    }
  }

  // By application.
  std::vector<int> instances_;
  // In a rolling upgrade, the last first.
  std::vector<int> not_upgraded_;
};

}  // namespace

void play_topology_faults(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                          process::FaultSet without) {
  TopologySchedule(run, input, tape, without).play();
}

}  // namespace weir::searching
