#include "shrink/shrinker.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "choices/packing.hpp"
#include "choices/random_ids.hpp"
#include "format/read.hpp"
#include "format/write.hpp"
#include "kernel/interruption.hpp"
#include "shrink/reductions.hpp"
#include "shrink/values.hpp"
#include "weir/loop_registry.hpp"

namespace weir::shrink {
namespace {

using namespace std::chrono_literals;

// In records run. A run itself counts as 200, and so does 2,000 of its work.
constexpr std::int64_t budget = 4'000'000;
constexpr std::int64_t cost_of_hang = budget / 40;

constexpr char scenario_tag = 'S';
constexpr char given_tag = 'G';
constexpr char scripted_tag = 'X';

// In any other topic the keys may be ids, and two records with one id are another bug. A duplicate
// of a whole record says nothing.
std::set<std::string> topics_that_repeat_keys(const format::Scenario& scenario) {
  std::set<std::string> topics;
  std::map<std::pair<std::string, Bytes>, InputRecord> firsts;
  for (const InputRecord& record : format::produced_records(scenario)) {
    if (record.key &&
        firsts.try_emplace({record.topic, *record.key}, record).first->second != record)
      topics.insert(record.topic);
  }
  return topics;
}

// Shrinking turns other faults into crashes.
bool uses_any(const format::Scenario& scenario, process::FaultSet set) {
  return std::ranges::any_of(scenario.steps, [&](const format::Step& step) {
    const auto* fault = std::get_if<step::Fault>(&step.action);
    if (fault == nullptr || fault->kind != faults::plainest_fault) return false;
    return set[index_of(fault->kind)] || set[index_of(faults::kind_of(fault->disk))];
  });
}

class Shrinker {
 public:
  Shrinker(Counterexample found, process::TrialSettings settings, const Shrinking& how)
      : best_(std::move(found)),
        settings_(std::move(settings)),
        how_(how),
        keyed_topics_(topics_that_repeat_keys(best())) {
    // These two take seconds to be sure of, so candidates are judged sooner. The caller confirms
    // the result with the usual limits.
    if (best_.failure.property == "hang")
      settings_.step_timeout = std::min(settings_.step_timeout, 500ms);
    if (best_.failure.kind == "livelock") settings_.trial_run.run.livelock_threshold = 10'000;
  }

  Counterexample run() {
    ask_generator(false);
    remove_all_it_can();
    // The generator knows its records only as it made them, so their keys and times come last.
    ask_generator(true);
    reshapes_ = how_.reshapes_input && !is_scripted_;
    remove_all_it_can();
    return std::move(best_);
  }

 private:
  static constexpr std::int64_t few_records = 30;

  const format::Scenario& best() const { return best_.scenario; }
  bool may_go_on() const { return budget_ > 0 && kernel::Interruption::signal() == 0; }

  // The loop terminates, since the scenario's weight only ever falls.
  void remove_all_it_can() {
    for (bool shrunk = true; shrunk && may_go_on();) {
      const Weight before = weight_of(best());
      try_plain_stories();
      if (format::record_count(best()) > few_records) keep_few_keys();
      remove_in_chunks([&] { return static_cast<std::size_t>(format::record_count(best())); },
                       std::bind_front(remove_records, std::cref(given_)));
      remove_in_chunks([&] { return best().steps.size(); }, remove_steps);
      shrink_cluster();
      simplify_steps();
      if (reshapes_ && format::record_count(best()) <= few_records) {
        merge_keys();
        shrink_times();
      }
      shrunk = weight_of(best()) < before;
      // Moving a fault multiplies the trials, so it waits until there is little left to try it on.
      if (!shrunk && best().loops) shrunk = !std::exchange(moves_faults_, true);
    }
  }

  // Learns which records are given, after simplifying the values if `simplifies`. The generator is
  // the user's code, so this takes a process of its own.
  void ask_generator(bool simplifies) {
    if (!may_go_on() || (!simplifies && how_.generator.target<choices::RowGenerator>() == nullptr))
      return;
    const auto child = process::run_to_end([&](const kernel::ToParent& parent) {
      kernel::allow_processor_time(process::TrialSettings().step_timeout);
      choices::Tape tape = how_.tape;
      if (tape.is_mutated) {
        choices::Input drawn = choices::draw_input(how_.generator, tape);
        choices::RandomIds(how_.generator).make_unique(tape, drawn);
      }
      if (simplifies) {
        simplify_values(best(), how_.generator, tape,
                        [&](const format::Scenario& candidate) { return accept(candidate, true); });
      }
      const choices::Input input = choices::draw_input(how_.generator, tape);
      process::send_failure(best_.failure, parent);
      parent.send(scenario_tag, format::write_scenario(best()));
      if (tape.inputs.size() > 1 && !simplifies) parent.send(scripted_tag);
      parent.send(given_tag, choices::packed(given_in(best(), input)));
    });
    if (!child || child->death()) return;
    best_ = {format::parse_scenario(*child->find(scenario_tag), {}, &best()),
             process::failure_of(*child).value_or(best_.failure)};
    is_scripted_ = is_scripted_ || child->find(scripted_tag) != nullptr;
    const std::vector<InputRecord> records = format::produced_records(best());
    given_.clear();
    for (const auto index : choices::unpacked<std::vector<std::size_t>>(*child->find(given_tag)))
      given_.push_back(records.at(index));
  }

  bool keeps_given(const format::Scenario& candidate) const {
    if (given_.empty()) return true;
    const std::vector<InputRecord> before = format::produced_records(best());
    const std::vector<InputRecord> after = format::produced_records(candidate);
    return std::ranges::all_of(given_, [&](const InputRecord& given) {
      return std::ranges::count(after, given) > 0 || std::ranges::count(before, given) == 0;
    });
  }

  // A threshold is mostly passed by one key, among others that have nothing to do with it.
  void keep_few_keys() {
    std::map<std::optional<Bytes>, std::int64_t> counts;
    const std::vector<InputRecord> records = format::produced_records(best());
    for (const InputRecord& record : records) ++counts[record.key];
    for (const auto& [key, count] : counts) {
      const auto keep = [&, &key = key](format::Scenario& all) { keep_key(given_, all, key); };
      if (10 * count >= std::ssize(records) && try_changed(keep, 1)) return;
    }
  }

  // Any change reshuffles the seed's choices, so a candidate gets a few seeds to show the failure.
  template <class Change>
  bool try_changed(Change change, std::uint64_t seeds = 4) {
    if (!may_go_on()) return false;
    format::Scenario candidate = best();
    change(candidate);
    if (weight_of(candidate) >= weight_of(best()) || uses_any(candidate, how_.without) ||
        !keeps_given(candidate))
      return false;
    if (format::record_count(candidate) > 100) seeds = 1;
    for (std::uint64_t seed = 0; seed < seeds && may_go_on(); ++seed) {
      if (seed > 0) candidate.seed = seed - 1;
      try {
        if (accept(candidate)) return true;
      } catch (const TopologyError&) {
        // With other numbers of partitions, a join's topics no longer match.
        return false;
      }
    }
    candidate.seed = best().seed;
    return moves_faults_ && accept_with_a_fault_moved(candidate);
  }

  bool accept_with_a_fault_moved(format::Scenario& candidate) {
    for (format::Step& step : candidate.steps) {
      auto* fault = std::get_if<step::Fault>(&step.action);
      if (fault == nullptr) continue;
      const std::optional<std::int64_t> own = fault->after;
      for (std::int64_t after = 0; after < earliest_calls && may_go_on(); ++after) {
        fault->after = after;
        if (own != after && weight_of(candidate) < weight_of(best()) && accept(candidate))
          return true;
      }
      fault->after = own;
    }
    return false;
  }

  bool accept(const format::Scenario& candidate, bool at_any_weight = false) {
    // Each round tries much of what the one before it did.
    if (!tried_.insert(stable_hash(format::write_scenario(candidate))).second) return false;
    process::Trial trial = process::try_alone(
        candidate, settings_, std::bind_front(process::run_trial, std::cref(candidate)),
        [&](const std::optional<checkers::Failure>& failure) {
          return failure && failure->property == best_.failure.property &&
                 failure->kind == best_.failure.kind;
        });
    budget_ -= 200 + format::record_count(candidate) + trial.work / 10;
    if (trial.failure && trial.failure->property == "hang") budget_ -= cost_of_hang;
    if (how_.progress) how_.progress(best());
    if (!trial.failure || !trial.scenario) return false;
    if (!at_any_weight && weight_of(*trial.scenario) >= weight_of(best())) return false;
    best_ = {std::move(*trial.scenario), std::move(*trial.failure)};
    return true;
  }

  // Most failures need at most one crash of one instance, and that is the clearest way to tell
  // them.
  void try_plain_stories() {
    const std::vector<InputRecord> records = format::produced_records(best());
    const auto try_story = [&](std::vector<format::Step> steps) {
      return try_changed(
          [&](format::Scenario& scenario) {
            for (std::size_t each = 0; each < scenario.applications.size(); ++each) {
              if (!has_fixed_instances(each)) scenario.applications[each].instances = 1;
            }
            scenario.steps = std::move(steps);
          },
          2);
    };
    const format::Step all{step::Produce{records}};
    if (try_story({all})) return;
    if (has_upgrade(best())) return try_plain_upgrades(records, try_story);
    for (std::size_t each = 0; each < best().applications.size(); ++each) {
      for (const step::Fault& crash : plain_crashes(best().loops != nullptr)) {
        if (try_story({{crash, true, each}, all})) return;
      }
    }
    for (std::ptrdiff_t cut = 1; cut < std::ssize(records) && records.size() <= 6; ++cut) {
      const format::Step first{step::Produce{{records.begin(), records.begin() + cut}}};
      const format::Step second{step::Produce{{records.begin() + cut, records.end()}}};
      if (try_story({first, second})) return;
      for (std::size_t each = 0; each < best().applications.size(); ++each) {
        if (try_story({first, {step::Fault{}, true, each}, second}) ||
            (!best().loops &&
             try_story({first, {step::Fault{.disk = DiskFate::lost}, true, each}, second})))
          return;
      }
    }
  }

  template <class TryStory>
  void try_plain_upgrades(const std::vector<InputRecord>& records, const TryStory& try_story) {
    const std::optional<process::PlannedUpgrade>& planned = settings_.trial_run.upgrade;
    for (std::ptrdiff_t cut = 1; planned && cut < std::ssize(records) && records.size() <= 6;
         ++cut) {
      if (try_story({{step::Produce{{records.begin(), records.begin() + cut}}},
                     {planned->step(!planned->at_once)},
                     {step::Produce{{records.begin() + cut, records.end()}}}}))
        return;
    }
  }

  // A service of poll loops may be right only with as many as its test says.
  bool has_fixed_instances(std::size_t application) const {
    return best().loops && best().loops->services[application].instances;
  }

  // Tries to remove halves, then quarters, and so on down to single items.
  template <class Count, class Remove>
  void remove_in_chunks(Count count, Remove remove) {
    for (std::size_t chunk = std::max<std::size_t>(count() / 2, 1); chunk > 0; chunk /= 2) {
      // From the end, where removing disturbs the least.
      // Behind a threshold, hundreds of records are all needed.
      int failures_left = count() > 2 * few_records ? 6 : INT32_MAX;
      for (std::size_t end = count(); end > 0 && failures_left > 0 && may_go_on();) {
        const std::size_t begin = end - std::min(end, chunk);
        if (!try_changed([&](format::Scenario& scenario) { remove(scenario, begin, end); }))
          --failures_left;
        end = std::min(begin, count());
      }
    }
  }

  void shrink_cluster() {
    for (const std::int32_t partitions : {1, 2, 3}) {
      try_changed(
          [&](format::Scenario& all) { limit_partitions(all, partitions, how_.pinned_topics); });
    }
    for (std::size_t each = 0; each < best().applications.size(); ++each) {
      for (int gone = best().applications[each].instances; gone >= 0 && !has_fixed_instances(each);
           --gone)
        try_changed([&](format::Scenario& all) { remove_instance(all, each, gone); });
      for (const std::string& key : how_.open_keys.at(each))
        try_changed(
            [&](format::Scenario& all) { remove_setting(all.applications[each].config, key); });
    }
  }

  void simplify_steps() {
    for (std::size_t i = 0; i < best().steps.size(); ++i) {
      for (const format::Step& plainer : plainer_than(best().steps[i], best().loops != nullptr)) {
        if (try_changed([&](format::Scenario& scenario) { scenario.steps[i] = plainer; })) break;
      }
      if (i < best().steps.size())
        try_changed([&](format::Scenario& scenario) { merge_with_next_produce(scenario, i); });
    }
  }

  void merge_keys() {
    const std::vector<Bytes> keys = keys_of(best());
    for (std::size_t from = keys.size(); from-- > 1;) {
      for (std::size_t to = 0; to < from; ++to) {
        const auto merge = [&](format::Scenario& all) {
          replace_key(all, keyed_topics_, keys[from], keys[to]);
        };
        if (try_changed(merge, 1)) break;
      }
    }
  }

  // Closes each gap as far as it goes. No record passes another, so none becomes later than the
  // generator would have made it.
  void shrink_times() {
    for (std::size_t i = 0; i < times_of(best()).size(); ++i) {
      const std::vector<Timestamp> times = times_of(best());
      Timestamp time = times[i];
      const Timestamp least = i == 0 ? 0 : times[i - 1] + 1;
      const auto pull_to = [&](Timestamp to) {
        const auto pull = [&](format::Scenario& scenario) {
          pull_times(scenario, time, time - to);
        };
        if (to < least || to >= time || !try_changed(pull, 1)) return false;
        time = to;
        return true;
      };
      if (pull_to(least)) continue;
      // By round amounts, which tend to be whole windows.
      for (std::int64_t unit = 1'000'000'000'000; unit > 0; unit /= 10) {
        if (time % unit != 0) pull_to(time - time % unit);
        for (const std::int64_t units : {6, 3, 2, 1}) pull_to(time - units * unit);
      }
    }
  }

  Counterexample best_;
  process::TrialSettings settings_;
  const Shrinking& how_;
  std::set<std::string> keyed_topics_;
  std::int64_t budget_ = budget;
  // The hashes of the candidates so far.
  std::set<std::uint64_t> tried_;
  std::vector<InputRecord> given_;
  bool is_scripted_ = false;
  bool reshapes_ = false;
  bool moves_faults_ = false;
};

}  // namespace

Counterexample shrink(Counterexample found, const process::TrialSettings& settings,
                      const Shrinking& how) {
  return Shrinker(std::move(found), settings, how).run();
}

}  // namespace weir::shrink
