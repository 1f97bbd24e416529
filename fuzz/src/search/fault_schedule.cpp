#include "search/fault_schedule.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "document/limits.hpp"
#include "process/survivable.hpp"

namespace weir::searching {
namespace {

using namespace std::chrono_literals;
using Kind = faults::Fault::Kind;
using Operation = faults::Operation::Kind;
using State = topologies::Host::State;

// How often each is drawn, among those that are switched on. A disk's fate comes with a crash.
constexpr std::size_t weight_of(Move move) {
  switch (move) {
    case Move::crash:
      return 8;
    case Move::pause:
      return 4;
    case Move::stop:
    case Move::fail_send:
    case Move::lose_commit:
      return 3;
    case Move::lost_disk:
    case Move::unsynced_lost:
      return 0;
    case Move::skew_clock:
    case Move::aborted_input:
    case Move::advance_stream_time:
    case Move::outage:
    case Move::delete_records:
    case Move::configure_topic:
      return 1;
    default:
      return 2;
  }
}

class Schedule {
 public:
  Schedule(process::TrialRun& trial_run, Random& random, Moves without)
      : trial_run_(trial_run),
        cluster_(trial_run.cluster()),
        random_(random),
        instances_(std::max(trial_run.scenario().instances, 1)) {
    const bool healthy = random_.one_in(10);
    const std::size_t quarters_on = 1 + random_.below(3);
    for (std::size_t move = 0; move < on_.size(); ++move) {
      const bool common = move <= index_of(Move::unsynced_lost);
      on_[move] = random_.below(4) < (common ? 3 : quarters_on) &&
                  (!healthy || move >= index_of(Move::slow));
    }
    on_ &= ~without;
  }

  void play(std::span<const InputRecord> records) {
    all_records_ = records;
    // With nobody reading, the input piles up.
    if (random_.one_in(8)) strike_all();
    for (std::size_t slices = 1 + random_.below(8); slices > 0; --slices) {
      const std::size_t count =
          slices == 1
              ? records.size()
              : random_.below(std::min(2 * records.size() / slices + 1, records.size()) + 1);
      // A fault that is armed now meets this slice's work.
      if (random_.one_in(2)) make_move();
      add(step::Produce{{records.begin(), records.begin() + static_cast<std::ptrdiff_t>(count)}});
      records = records.subspan(count);
      produced_ += count;
      for (std::size_t moves = random_.below(3); moves > 0; --moves) {
        let_run();
        make_move();
      }
      revive_but_for_one_in(2);
    }
    let_run();
    revive_but_for_one_in(3);
  }

 private:
  bool is_on(Move move) const { return on_[index_of(move)]; }

  void add(format::Action action) {
    trial_run_.attempt({.action = std::move(action), .settle = random_.one_in(4)});
  }
  void add_unsettled(format::Action action) {
    trial_run_.attempt({.action = std::move(action), .settle = false});
  }

  // Stretches of every order of size: a commit takes tens of turns, and a handoff hundreds.
  void let_run() {
    const std::int64_t longest = std::int64_t{4} << random_.below(8);
    add_unsettled(step::Run{random_.between(1, longest)});
  }

  int any_instance() { return static_cast<int>(random_.between(0, instances_ - 1)); }

  // Mostly one that has a task, since a fault on any other tests little.
  int busy_instance() {
    int instance = any_instance();
    for (int tries = 0; tries < 2 && !has_task(instance); ++tries) instance = any_instance();
    return instance;
  }

  bool has_task(int instance) const {
    if (cluster_.state(instance) != State::running) return false;
    return !cluster_.hosts().at(instance).instance()->tasks().empty();
  }

  // With a punctuation that fires each second, minutes would take all of a search's time.
  Duration any_period() {
    return random_.pick(
        std::array<Duration, 4>{100ms, 2s, 20s, cluster_.clock_makes_work() ? 12s : 6min});
  }

  void make_move() {
    const Moves usable = on_ & ~idle_moves(cluster_.layout(), !cluster_.journal().calls.empty());
    std::vector<Move> moves;
    for (std::size_t index = 0; index < usable.size(); ++index) {
      const auto move = static_cast<Move>(index);
      if (usable[index]) moves.insert(moves.end(), weight_of(move), move);
    }
    if (!moves.empty()) make(random_.pick(moves));
  }

  void make(Move move) {
    switch (move) {
      case Move::crash:
        return aim(any_crash());
      case Move::pause:
        return aim({Kind::pause});
      case Move::stop:
        return aim({Kind::stop});
      case Move::disconnect:
        return aim({Kind::disconnect});
      case Move::expire_transaction:
        return aim({Kind::expire_transaction});
      case Move::rebalance:
        return random_.one_in(3) ? storm() : aim({Kind::rebalance});
      case Move::compact:
        return aim({Kind::compact});
      case Move::delete_expired:
        return aim({Kind::delete_expired});
      case Move::exception:
        return set_trap({.kind = Kind::exception, .after = random_.between(0, 6)});
      case Move::fill_disk:
        return set_trap({Kind::fill_disk});
      case Move::damage_disk:
        return set_trap({Kind::damage_disk});
      case Move::fail_send:
        return set_trap({.kind = Kind::fail_send,
                         .error = random_.one_in(4) ? SendError::too_large : SendError::timed_out});
      case Move::lose_commit:
        return set_trap(
            {.kind = Kind::lose_commit, .applied = random_.one_in(2), .silence = any_period()});
      case Move::hang:
        return set_trap({.kind = Kind::hang, .silence = any_period()});
      case Move::outage:
        return add_unsettled(step::Outage{any_period()});
      case Move::fail_effect:
        return add(
            step::FailEffect{"", random_.one_in(2) ? EffectError::failed : EffectError::timed_out});
      case Move::slow_work:
        return slow_work();
      case Move::delete_offsets:
        return lose_offsets();
      case Move::delete_records:
        return operate(Operation::delete_records);
      case Move::recreate_topic:
        return operate(Operation::recreate_topic);
      case Move::add_partitions:
        return operate(Operation::add_partitions);
      case Move::configure_topic:
        return operate(Operation::configure_topic);
      case Move::slow:
        return slow_down();
      case Move::skew_clock:
        return add(step::SkewClock{
            any_instance(), random_.pick(std::array<Duration, 5>{-20s, -300ms, 0s, 300ms, 20s})});
      case Move::aborted_input:
        return produce_aborted();
      case Move::add_instance:
        return add_instance();
      case Move::advance:
        return advance_clock();
      case Move::advance_stream_time:
        return advance_stream_time();
      case Move::lost_disk:
      case Move::unsynced_lost:
        return;
    }
  }

  faults::Fault any_crash() {
    std::vector fates{DiskFate::kept};
    if (is_on(Move::lost_disk)) fates.push_back(DiskFate::lost);
    if (is_on(Move::unsynced_lost)) fates.push_back(DiskFate::unsynced_lost);
    return {.kind = Kind::crash, .disk = random_.pick(fates)};
  }

  void set_trap(const faults::Fault& fault) { add(step::Inject{busy_instance(), fault}); }

  // Commits come by themselves. A restore or a handoff has to be brought about.
  void aim(faults::Fault fault) {
    using enum FaultPoint;
    fault.at =
        random_.pick(std::array{now, now, now, before_commit, before_commit, during_commit,
                                after_commit, during_restore, during_restore, during_handover});
    // At the other points, no transaction is open.
    if (fault.kind == Kind::expire_transaction)
      fault.at = random_.pick(std::array{now, before_commit, before_commit, during_commit});
    const int instance = fault.strikes_brokers() && !fault.waits() ? 0 : busy_instance();
    if (fault.at == during_restore && is_on(Move::crash) && !random_.one_in(3)) {
      add_unsettled(step::Inject{instance, any_crash()});
      add_unsettled(step::Inject{instance, fault});
      add(step::Start{instance});
      return;
    }
    add(step::Inject{instance, fault});
    if (fault.at == during_handover && is_on(Move::add_instance)) add_instance();
  }

  void storm() {
    for (std::size_t rounds = 2 + random_.below(4); rounds > 0; --rounds) {
      add_unsettled(step::Inject{0, {Kind::rebalance}});
      if (is_on(Move::stop) && random_.one_in(3))
        add_unsettled(step::Inject{any_instance(), {Kind::stop}});
      trial_run_.revive(any_instance(), false);
      let_run();
    }
  }

  void strike_all() {
    if (!is_on(Move::stop) && !is_on(Move::crash)) return;
    for (int instance = 0; instance < instances_; ++instance)
      add(step::Inject{instance, {is_on(Move::stop) ? Kind::stop : Kind::crash}});
  }

  void add_instance() {
    if (instances_ < document::max_instances) add(step::Start{instances_++});
  }

  // They are deleted, or expire while the application is stopped.
  void lose_offsets() {
    if (random_.one_in(2)) strike_all();
    if (cluster_.any_live() || cluster_.clock_makes_work() || random_.one_in(2)) {
      add(step::Operation{Operation::delete_offsets});
    } else {
      add(step::Advance{std::chrono::days(8)});
    }
  }

  void operate(Operation kind) {
    const TopicLayout& topic = *random_.pick(process::topics_open_to(kind, cluster_.layout()));
    step::Operation operation{kind, topic.name};
    if (kind == Operation::add_partitions) {
      operation.partitions = topic.partitions + static_cast<std::int32_t>(random_.between(1, 2));
    } else if (kind == Operation::configure_topic) {
      // Neither can refuse a record that the test's own settings let through.
      operation.config = {{"retention.ms", "0"}};
      if (!trial_run_.scenario().topics.contains(topic.name) ||
          trial_run_.scenario().topics.at(topic.name).config.empty())
        operation.config["max.message.bytes"] = "2097152";
    } else if (kind == Operation::delete_records) {
      operation.partition = static_cast<std::int32_t>(random_.between(0, topic.partitions - 1));
      operation.offset =
          cluster_.broker()
              .offsets
              .last_committed(cluster_.layout().application_id(), {topic.name, operation.partition})
              .value_or(CommittedOffset())
              .offset;
    }
    // An input can be replaced only once all of it has been read.
    if (topic.read && kind != Operation::delete_records)
      trial_run_.attempt({.action = step::Run{1}});
    add(std::move(operation));
  }

  void slow_down() {
    step::Slow slow{random_.pick(external_sources(cluster_.layout().graph()))};
    const auto count =
        static_cast<std::size_t>(trial_run_.scenario().topics.at(slow.topic).partitions);
    if (!random_.one_in(3)) slow.partition = static_cast<std::int32_t>(random_.below(count));
    slow.period = any_period();
    add_unsettled(slow);
  }

  // A few slow records outlast a transaction, and so do the outputs of one cache flush.
  void slow_work() {
    step::SlowWork cost{random_.pick(std::array<Duration, 4>{0ms, 50ms, 1s, 3s})};
    if (cluster_.clock_makes_work()) {
      // Or the work that the clock makes would move the clock, and the cluster would never rest.
      cost.records = random_.between(1, 16);
    } else if (random_.one_in(2)) {
      cost.per_output = random_.pick(std::array<Duration, 2>{50ms, 2s});
    }
    if (random_.one_in(3)) cost.after = random_.between(1, 16);
    // Not even a flush of all the input may look like a hang.
    const Duration most = cluster_.settings().longest_step / (2 * std::ssize(all_records_) + 8);
    cost.per_input = std::min(cost.per_input, most);
    cost.per_output = std::min(cost.per_output, most);
    add(cost);
  }

  void produce_aborted() {
    if (all_records_.empty()) return;
    step::Produce produce{.aborted = true};
    for (std::size_t count = 1 + random_.below(3); count > 0; --count)
      produce.records.push_back(random_.pick(all_records_));
    add(std::move(produce));
  }

  void advance_stream_time() {
    if (produced_ == 0) return;
    if (const auto time = random_.pick(all_records_.first(produced_)).timestamp)
      add(step::AdvanceStreamTime{*time});
  }

  // Up to past the day for which compaction keeps tombstones.
  void advance_clock() {
    const Duration by =
        random_.pick(std::array<Duration, 8>{50ms, 100ms, 1s, 9s, 31s, 31s, 61min, 25h});

    if (cluster_.clock_makes_work()) {
      advance_while_cheap(by);
    } else {
      add(step::Advance{by});
    }
  }

  void advance_while_cheap(Duration by) {
    constexpr std::uint64_t cheap_turns = 600;
    for (Duration piece = 200ms; by > 0ms; by -= piece, piece *= 8) {
      const std::uint64_t before = cluster_.turns();
      add(step::Advance{std::min(piece, by)});
      if (cluster_.turns() - before > cheap_turns) return;
    }
  }

  void revive_but_for_one_in(std::size_t left) {
    for (int instance = 0; instance < instances_; ++instance) {
      const State state = cluster_.state(instance);
      if (state == State::running || state == State::stopping || random_.one_in(left)) continue;
      if (random_.one_in(2)) let_run();
      trial_run_.revive(instance, random_.one_in(4));
    }
  }

  process::TrialRun& trial_run_;
  const topologies::Cluster& cluster_;
  Random& random_;
  int instances_;
  Moves on_;
  std::span<const InputRecord> all_records_;
  std::size_t produced_ = 0;
};

}  // namespace

void play_fault_schedule(process::TrialRun& trial_run, std::span<const InputRecord> records,
                         Random& random, Moves without) {
  Schedule(trial_run, random, without).play(records);
}

}  // namespace weir::searching
