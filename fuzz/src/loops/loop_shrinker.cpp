#include "loops/loop_shrinker.hpp"

#include <algorithm>

#include "kernel/interruption.hpp"
#include "loops/loop_schedule.hpp"

namespace weir {
namespace {

using plain::Fault;
using plain::detail::LoopTest;

constexpr int most_trials = 6'000;
// A hang takes its whole patience each time.
constexpr int most_hanging_trials = 6;
// A change alters every later turn, so what the failure needs may come back under another seed.
constexpr std::uint64_t other_seeds = 3;
// Taking work away moves the call that a fault must strike before.
constexpr std::int64_t earliest_calls = 8;

class Shrinker {
 public:
  Shrinker(const LoopTest& test, LoopJudge& judge, LoopScenario failing,
           const run::Failure& failure)
      : test_(test),
        judge_(judge),
        best_(std::move(failing)),
        failure_(failure),
        trials_left_(failure.property == "hang" ? most_hanging_trials : most_trials) {}

  LoopScenario shrink() {
    // Moving a fault multiplies the trials, so it waits until there is little left to try it on.
    for (const bool moves_faults : {false, true}) {
      moves_faults_ = moves_faults;
      for (progress_ = true; std::exchange(progress_, false);) {
        drop_steps();
        drop_instances();
        drop_partitions();
        drop_records();
        join_records();
        simplify_steps();
      }
    }
    return std::move(best_);
  }

 private:
  bool fails(const LoopScenario& candidate) {
    if (trials_left_ <= 0 || kernel::Interruption::signal() != 0) return false;
    --trials_left_;
    const auto failure = judge_.try_alone(candidate, failure_.property == "deterministic").failure;
    if (!failure || failure->property != failure_.property || failure->kind != failure_.kind)
      return false;
    best_ = candidate;
    return progress_ = true;
  }

  bool fails_somehow(LoopScenario candidate, bool may_move_faults = true) {
    if (fails(candidate)) return true;
    for (std::uint64_t seed = 0; seed < other_seeds; ++seed) {
      LoopScenario reseeded = candidate;
      reseeded.seed = seed;
      if (seed != candidate.seed && fails(reseeded)) return true;
    }
    if (!moves_faults_ || !may_move_faults) return false;
    for (LoopStep& step : candidate.steps) {
      auto* fault = std::get_if<Fault>(&step.action);
      if (fault == nullptr) continue;
      const std::optional<std::int64_t> own = fault->after;
      for (std::int64_t after = 0; after < earliest_calls; ++after) {
        fault->after = after;
        if (own != after && fails(candidate)) return true;
      }
      fault->after = own;
    }
    return false;
  }

  // Tries leaving out runs of what `items` gives, from long ones to short.
  template <class Items>
  void drop_from(Items items, std::size_t least) {
    for (std::size_t length = items(best_).size(); length > 0; length /= 2) {
      for (std::size_t from = 0; from + length <= items(best_).size();) {
        LoopScenario candidate = best_;
        auto& list = items(candidate);
        const auto first = list.begin() + static_cast<std::ptrdiff_t>(from);
        list.erase(first, first + static_cast<std::ptrdiff_t>(length));
        if (list.size() < least || !fails_somehow(std::move(candidate))) from += length;
      }
    }
  }

  void drop_steps() {
    drop_from([](LoopScenario& scenario) -> auto& { return scenario.steps; }, 0);
  }

  void drop_records() {
    for (std::size_t index = 0; index < best_.steps.size(); ++index) {
      if (!std::holds_alternative<step::Produce>(best_.steps[index].action)) continue;
      drop_from(
          [index](LoopScenario& scenario) -> auto& {
            return std::get<step::Produce>(scenario.steps[index].action).records;
          },
          1);
    }
  }

  // Moves a step's records to the end of those before them.
  void join_records() {
    std::optional<std::size_t> earlier;
    for (std::size_t index = 0; index < best_.steps.size(); ++index) {
      const auto* produce = std::get_if<step::Produce>(&best_.steps[index].action);
      if (produce == nullptr || produce->aborted) continue;
      if (earlier) {
        LoopScenario candidate = best_;
        auto& records = std::get<step::Produce>(candidate.steps[*earlier].action).records;
        records.insert(records.end(), produce->records.begin(), produce->records.end());
        candidate.steps.erase(candidate.steps.begin() + static_cast<std::ptrdiff_t>(index));
        if (fails_somehow(std::move(candidate))) index = *earlier;
      }
      earlier = index;
    }
  }

  // Its faults go to another instance of its service.
  void drop_instances() {
    for (int gone = static_cast<int>(best_.instances.size()) - 1; gone >= 0; --gone) {
      LoopScenario candidate = best_;
      const std::string service = candidate.instances[static_cast<std::size_t>(gone)];
      candidate.instances.erase(candidate.instances.begin() + gone);
      const auto heir = std::ranges::find(candidate.instances, service);
      if (heir == candidate.instances.end() ||
          std::ranges::find(test_.services, service, &LoopTest::Service::name)->instances)
        continue;
      for (LoopStep& step : candidate.steps) {
        auto* fault = std::get_if<Fault>(&step.action);
        if (fault == nullptr || fault->instance < gone) continue;
        fault->instance = fault->instance > gone
                              ? fault->instance - 1
                              : static_cast<int>(heir - candidate.instances.begin());
      }
      fails_somehow(std::move(candidate));
    }
  }

  void drop_partitions() {
    for (const plain::Input& input : test_.inputs) {
      if (test_.partitions.contains(input.topic)) continue;
      for (std::int32_t count = 1; count < best_.partitions.at(input.topic); ++count)
        fails_somehow(with_partitions(best_, input.topic, count));
    }
  }

  void simplify_steps() {
    const auto kinds = allowed_faults(test_);
    const bool may_crash = std::ranges::count(kinds, Fault::Kind::crash) > 0;
    for (std::size_t index = 0; index < best_.steps.size(); ++index) {
      const auto change = [&](const auto& edit) {
        LoopScenario candidate = best_;
        edit(candidate.steps[index]);
        return fails_somehow(std::move(candidate), false);
      };
      const auto fault_in = [](LoopStep& step) -> Fault& { return std::get<Fault>(step.action); };
      if (!best_.steps[index].settle) change([](LoopStep& step) { step.settle = true; });
      if (!std::holds_alternative<Fault>(best_.steps[index].action)) continue;
      const Fault fault = fault_in(best_.steps[index]);
      if (fault.kind == Fault::Kind::away) continue;
      if (fault.kind != Fault::Kind::crash && may_crash)
        change([&](LoopStep& step) { fault_in(step).kind = Fault::Kind::crash; });
      if (fault.period.count() > 0) change([&](LoopStep& step) { fault_in(step).period = {}; });
      for (std::int64_t after = 0; after < std::min(fault.after.value_or(0), earliest_calls);
           ++after) {
        if (change([&](LoopStep& step) { fault_in(step).after = after; })) break;
      }
    }
  }

  const LoopTest& test_;
  LoopJudge& judge_;
  LoopScenario best_;
  const run::Failure& failure_;
  int trials_left_;
  bool progress_ = false;
  bool moves_faults_ = false;
};

}  // namespace

LoopScenario shrink_loops(const LoopTest& test, LoopJudge& judge, LoopScenario failing,
                          const run::Failure& failure) {
  return Shrinker(test, judge, std::move(failing), failure).shrink();
}

}  // namespace weir
