#include "search/shrinker.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "properties/property.hpp"
#include "search/rehearsal.hpp"

namespace weir {
namespace {

// In records run; a run itself counts as 100.
constexpr std::int64_t budget = 4'000'000;

// Calls `visit` with the instance number of an action that has one.
template <class AnyAction, class Visit>
void with_instance(AnyAction& action, Visit visit) {
  std::visit(
      [&](auto& alternative) {
        if constexpr (requires { alternative.instance; }) visit(alternative.instance);
      },
      action);
}

std::size_t record_count(const Scenario& scenario) {
  std::size_t count = 0;
  for (const Step& step : scenario.steps) {
    if (const auto* produce = std::get_if<step::Produce>(&step.action))
      count += produce->records.size();
  }
  return count;
}

// How hard a scenario is to read, most telling first. Shrinking ends, since this only ever falls.
auto weight(const Scenario& scenario) {
  std::int64_t cluster = scenario.instances + std::ssize(scenario.config.properties());
  for (const auto& [name, topic] : scenario.topics) cluster += topic.partitions;
  std::int64_t oddities = 0;
  for (const Step& step : scenario.steps) {
    const auto* crash = std::get_if<step::Crash>(&step.action);
    oddities += (step.settle ? 0 : 1) + (std::holds_alternative<step::Run>(step.action) ? 2 : 0) +
                (crash != nullptr && crash->disk != DiskFate::kept ? 1 : 0);
    with_instance(step.action, [&](int instance) { oddities += instance; });
  }
  return std::tuple(scenario.steps.size() + record_count(scenario), cluster, oddities);
}

class Shrinker {
 public:
  Shrinker(Counterexample found, const std::vector<std::string>& varied)
      : best_(std::move(found)), varied_(varied) {}

  Counterexample run() {
    for (bool shrunk = true; shrunk && budget_ > 0;) {
      const auto before = weight(best());
      try_single_faults();
      remove_records();
      remove_steps();
      shrink_cluster();
      simplify_steps();
      shrunk = weight(best()) < before;
    }
    return std::move(best_);
  }

 private:
  const Scenario& best() const { return best_.scenario; }

  // Any change reshuffles the seed's choices, so a candidate gets a few seeds to show the failure.
  bool accept(Scenario candidate) {
    const std::uint64_t seeds = record_count(candidate) > 500 ? 1 : 4;
    for (std::uint64_t seed = 0; seed < seeds && budget_ > 0; ++seed) {
      if (seed > 0) candidate.seed = seed - 1;
      try {
        if (accept_as_it_is(candidate)) return true;
      } catch (const TopologyError&) {
        // With other numbers of partitions, a join's topics no longer match.
        return false;
      }
    }
    return false;
  }

  bool accept_as_it_is(const Scenario& candidate) {
    budget_ -= 100 + static_cast<std::int64_t>(record_count(candidate));
    Rehearsal rehearsal(candidate);
    for (const Step& step : candidate.steps) rehearsal.attempt(step);
    rehearsal.finish();
    if (weight(rehearsal.scenario()) >= weight(best())) return false;
    // Only a second run can show that two differ.
    const std::optional<Failure> failure =
        best_.failure.property == to_string(Property::deterministic)
            ? run_scenario(rehearsal.scenario())->failure()
            : rehearsal.run().failure();
    if (!failure || failure->property != best_.failure.property ||
        failure->kind != best_.failure.kind) {
      return false;
    }
    best_ = {rehearsal.scenario(), *failure};
    return true;
  }

  // Most failures need just one fault at one named point, and that is the clearest way to tell
  // them.
  void try_single_faults() {
    std::vector<std::vector<Step>> openings{{}};
    for (const FaultPoint at : {FaultPoint::before_commit, FaultPoint::after_commit}) {
      openings.push_back({{step::Crash{.at = at}}});
    }
    for (std::vector<Step>& steps : openings) {
      Scenario candidate = best();
      candidate.instances = 1;
      steps.push_back({step::Produce{produced_records(best())}});
      candidate.steps = std::move(steps);
      if (accept(std::move(candidate))) return;
    }
  }

  // Tries to remove halves, then quarters, and so on down to single items.
  template <class Count, class Without>
  void remove_in_chunks(Count count, Without without) {
    for (std::size_t chunk = std::max<std::size_t>(count() / 2, 1); chunk > 0; chunk /= 2) {
      // From the end, where removing disturbs the least.
      for (std::size_t end = count(); end > 0 && budget_ > 0;) {
        const std::size_t begin = end - std::min(end, chunk);
        accept(without(begin, end));
        end = std::min(begin, count());
      }
    }
  }

  void remove_steps() {
    remove_in_chunks([&] { return best().steps.size(); },
                     [&](std::size_t begin, std::size_t end) {
                       Scenario candidate = best();
                       candidate.steps.erase(
                           candidate.steps.begin() + static_cast<std::ptrdiff_t>(begin),
                           candidate.steps.begin() + static_cast<std::ptrdiff_t>(end));
                       return candidate;
                     });
  }

  void remove_records() {
    remove_in_chunks([&] { return record_count(best()); },
                     [&](std::size_t begin, std::size_t end) {
                       Scenario candidate = best();
                       std::size_t index = 0;
                       for (Step& step : candidate.steps) {
                         auto* produce = std::get_if<step::Produce>(&step.action);
                         if (produce == nullptr) continue;
                         for (InputRecord& record : std::exchange(produce->records, {})) {
                           if (index < begin || index >= end)
                             produce->records.push_back(std::move(record));
                           ++index;
                         }
                       }
                       return candidate;
                     });
  }

  template <class Change>
  bool try_changed(Change change) {
    Scenario candidate = best();
    change(candidate);
    return weight(candidate) < weight(best()) && accept(std::move(candidate));
  }

  void shrink_cluster() {
    for (const std::int32_t partitions : {1, 2}) {
      try_changed([&](Scenario& scenario) { limit_partitions(scenario, partitions); });
    }
    for (int gone = best().instances; gone >= 0; --gone) {
      try_changed([&](Scenario& scenario) { remove_instance(scenario, gone); });
    }
    for (const std::string& key : varied_) {
      try_changed([&](Scenario& scenario) {
        scenario.config = {};
        for (const auto& [name, value] : best().config.properties()) {
          if (name != key) scenario.config.set(name, value);
        }
      });
    }
  }

  static void limit_partitions(Scenario& scenario, std::int32_t limit) {
    for (auto& [name, topic] : scenario.topics)
      topic.partitions = std::min(topic.partitions, limit);
    for (Step& step : scenario.steps) {
      auto* produce = std::get_if<step::Produce>(&step.action);
      if (produce == nullptr) continue;
      for (InputRecord& record : produce->records) {
        if (record.partition) *record.partition %= limit;
      }
    }
  }

  // Its steps fall to the instance before it.
  static void remove_instance(Scenario& scenario, int gone) {
    if (gone < scenario.instances && scenario.instances > 1) --scenario.instances;
    for (Step& step : scenario.steps) {
      with_instance(step.action, [&](int& instance) {
        if (instance >= std::max(gone, 1)) --instance;
      });
    }
  }

  void simplify_steps() {
    for (std::size_t i = 0; i < best().steps.size(); ++i) {
      const auto try_step = [&](auto change) {
        if (i < best().steps.size())
          try_changed([&](Scenario& scenario) { change(scenario.steps); });
      };
      try_step([&](std::vector<Step>& steps) { steps[i].settle = true; });
      try_step([&](std::vector<Step>& steps) {
        if (auto* crash = std::get_if<step::Crash>(&steps[i].action)) crash->disk = DiskFate::kept;
      });
      try_step([&](std::vector<Step>& steps) { merge_with_next_produce(steps, i); });
    }
  }

  static void merge_with_next_produce(std::vector<Step>& steps, std::size_t index) {
    auto* first = std::get_if<step::Produce>(&steps[index].action);
    for (std::size_t later = index + 1; first != nullptr && later < steps.size(); ++later) {
      const auto* next = std::get_if<step::Produce>(&steps[later].action);
      if (next == nullptr) continue;
      first->records.insert(first->records.end(), next->records.begin(), next->records.end());
      steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(later));
      return;
    }
  }

  Counterexample best_;
  const std::vector<std::string>& varied_;
  std::int64_t budget_ = budget;
};

}  // namespace

Counterexample shrink(Counterexample found, const std::vector<std::string>& varied) {
  return Shrinker(std::move(found), varied).run();
}

std::vector<InputRecord> produced_records(const Scenario& scenario) {
  std::vector<InputRecord> records;
  for (const Step& step : scenario.steps) {
    if (const auto* produce = std::get_if<step::Produce>(&step.action)) {
      records.insert(records.end(), produce->records.begin(), produce->records.end());
    }
  }
  return records;
}

}  // namespace weir
