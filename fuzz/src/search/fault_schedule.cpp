#include "search/fault_schedule.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "scenario/limits.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using State = sim::Host::State;

enum class Move : std::uint8_t {
  crash,
  pause,
  stop,
  add_instance,
  rebalance,
  compact,
  advance_clock,
  advance_stream_time,
};

// With how often each is drawn, among those that are switched on.
constexpr std::array<std::pair<Move, std::size_t>, 8> all_moves = {
    {{Move::crash, 6},
     {Move::pause, 4},
     {Move::stop, 2},
     {Move::add_instance, 1},
     {Move::rebalance, 2},
     {Move::compact, 2},
     {Move::advance_clock, 1},
     {Move::advance_stream_time, 1}}};

class Schedule {
 public:
  Schedule(Rehearsal& rehearsal, Random& random)
      : rehearsal_(rehearsal),
        random_(random),
        instances_(std::max(rehearsal.scenario().instances, 1)) {
    while (moves_.empty()) {
      for (const auto& [move, weight] : all_moves) {
        if (!random_.one_in(3)) moves_.insert(moves_.end(), weight, move);
      }
    }
  }

  void play(std::span<const InputRecord> records) {
    for (std::size_t slices = 1 + random_.below(8); slices > 0; --slices) {
      const std::size_t count =
          slices == 1
              ? records.size()
              : random_.below(std::min(2 * records.size() / slices + 1, records.size()) + 1);
      // A fault that is armed now meets this slice's work.
      if (random_.one_in(2)) make_move();
      produce(records.first(count));
      records = records.subspan(count);
      for (std::size_t moves = random_.below(3); moves > 0; --moves) {
        let_run();
        make_move();
      }
      revive(2);
    }
    let_run();
    revive(3);
  }

 private:
  void add(Action action) {
    rehearsal_.attempt({.action = std::move(action), .settle = random_.one_in(4)});
  }

  void produce(std::span<const InputRecord> records) {
    for (const InputRecord& record : records) {
      if (record.timestamp) times_.push_back(*record.timestamp);
    }
    add(step::Produce{{records.begin(), records.end()}});
  }

  // Stretches of every order of size: a commit takes tens of turns, and a hand-over hundreds.
  void let_run() {
    const std::int64_t longest = std::int64_t{4} << random_.below(8);
    rehearsal_.attempt({.action = step::Run{random_.between(1, longest)}, .settle = false});
  }

  int any_instance() { return static_cast<int>(random_.between(0, instances_ - 1)); }

  FaultPoint any_point() {
    return random_.pick(std::array{FaultPoint::now, FaultPoint::now, FaultPoint::now,
                                   FaultPoint::before_commit, FaultPoint::before_commit,
                                   FaultPoint::after_commit, FaultPoint::during_restore});
  }

  void make_move() {
    switch (random_.pick(moves_)) {
      case Move::crash:
        add(step::Crash{
            any_instance(), any_point(),
            random_.pick(std::array{DiskFate::kept, DiskFate::lost, DiskFate::unsynced_lost})});
        break;
      case Move::pause:
        add(step::Pause{any_instance(), any_point()});
        break;
      case Move::stop:
        add(step::Stop{any_instance()});
        break;
      case Move::add_instance:
        if (instances_ < max_instances) add(step::Start{instances_++});
        break;
      case Move::rebalance:
        add(step::Rebalance{});
        break;
      case Move::compact:
        add(step::Compact{});
        break;
      case Move::advance_clock:
        advance_clock();
        break;
      case Move::advance_stream_time:
        if (!times_.empty()) add(step::AdvanceStreamTime{random_.pick(times_)});
        break;
    }
  }

  // Up to past the day for which compaction keeps tombstones, but never the week after which a
  // stopped application loses its offsets: that would be no fault of the topology.
  void advance_clock() {
    const Duration by =
        random_.pick(std::array<Duration, 8>{50ms, 100ms, 1s, 9s, 31s, 31s, 61min, 25h});
    const sim::Cluster& cluster = rehearsal_.cluster();
    if (Duration(cluster.now()) + by >= 72h) return;
    if (cluster.clock_makes_work()) {
      advance_while_cheap(by);
    } else {
      add(step::Advance{by});
    }
  }

  // A day of a punctuation that rings each second would take all of a search's time.
  void advance_while_cheap(Duration by) {
    constexpr std::uint64_t cheap_turns = 600;
    for (Duration piece = 200ms; by > 0ms; by -= piece, piece *= 8) {
      const std::uint64_t before = rehearsal_.cluster().turns();
      add(step::Advance{std::min(piece, by)});
      if (rehearsal_.cluster().turns() - before > cheap_turns) return;
    }
  }

  // Brings back each instance that is down or paused, but for one in `left`.
  void revive(std::size_t left) {
    for (int instance = 0; instance < instances_; ++instance) {
      const State state = rehearsal_.cluster().state(instance);
      if ((state != State::down && state != State::paused) || random_.one_in(left)) continue;
      if (random_.one_in(2)) let_run();
      add(state == State::down ? Action(step::Start{instance}) : step::Resume{instance});
    }
  }

  Rehearsal& rehearsal_;
  Random& random_;
  int instances_;
  std::vector<Move> moves_;
  std::vector<Timestamp> times_;
};

}  // namespace

void play_fault_schedule(Rehearsal& rehearsal, std::span<const InputRecord> records,
                         Random& random) {
  Schedule(rehearsal, random).play(records);
}

}  // namespace weir
