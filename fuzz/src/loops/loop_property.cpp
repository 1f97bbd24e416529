#include "weir/loop_property.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/names.hpp"
#include "document/limits.hpp"
#include "gtest/effort.hpp"
#include "gtest/running_test.hpp"
#include "gtest/saved_failures.hpp"
#include "kernel/interruption.hpp"
#include "kernel/shared_memory.hpp"
#include "loops/loop_schedule.hpp"
#include "loops/loop_shrinker.hpp"
#include "search/search_report.hpp"

namespace weir::plain::detail {
namespace {

namespace fs = std::filesystem;
using Steady = std::chrono::steady_clock;

// Each simulated crash leaks what its loop had allocated, so the child processes are replaced.
constexpr std::int64_t runs_per_child = 1'000;

void check_topic(const std::string& name, std::int32_t partitions) {
  if (const std::string flaw = why_not_a_topic_name(name); !flaw.empty())
    throw Error(fmt::format("'{}' cannot be a topic: {}", name, flaw));
  if (partitions < 1 || partitions > document::max_partitions)
    throw Error(fmt::format("topic '{}' cannot have {} partitions", name, partitions));
}

void check(const LoopTest& test) {
  if (test.services.empty()) throw Error("a test of poll loops needs at least one of .services");
  std::set<std::string> names;
  int instances = 0;
  for (const LoopTest::Service& service : test.services) {
    if (service.name.empty() || !service.loop) throw Error("a service needs a name and a loop");
    if (!names.insert(service.name).second)
      throw Error(fmt::format("two services are called '{}'", service.name));
    const int most = std::min(service.instances.value_or(4), document::max_instances + 1);
    if (instances += most; most < 1 || instances > document::max_instances)
      throw Error(
          fmt::format("a service needs an instance, and all can have {}", document::max_instances));
  }
  for (const Input& input : test.inputs) {
    check_topic(input.topic, 1);
    if (input.most_records < 1) throw Error("an input's most_records must be above 0");
  }
  for (const auto& [topic, count] : test.partitions) check_topic(topic, count);
  allowed_faults(test);
}

// The file's steps, with the topics that the test has today.
LoopScenario load_saved(const fs::path& file, const LoopTest& test) {
  try {
    LoopScenario saved = read_loop_scenario(file);
    for (const std::string& name : saved.instances) {
      if (std::ranges::count(test.services, name, &LoopTest::Service::name) == 0)
        throw Error(fmt::format("{}: the test has no service '{}'", file.string(), name));
    }
    for (const LoopTest::Service& service : test.services) {
      if (std::ranges::count(saved.instances, service.name) == 0)
        saved.instances.push_back(service.name);
    }
    for (const Input& input : test.inputs) saved.partitions.emplace(input.topic, 1);
    for (const auto& [topic, count] : test.partitions) saved = with_partitions(saved, topic, count);
    return saved;
  } catch (const Error& error) {
    throw Error(
        fmt::format("a saved failure cannot be run; mend it or delete it. {}", error.what()));
  }
}

std::string failure_report(const run::Failure& failure, const std::vector<std::string>& story) {
  std::vector<std::string> lines;
  for (auto line = story.begin(); line != story.end();) {
    const auto end =
        std::find_if(line, story.end(), [&](const auto& next) { return next != *line; });
    lines.push_back(end - line == 1 ? *line : fmt::format("{} ({} times)", *line, end - line));
    line = end;
  }
  return fmt::format("{} FAILED: {}\n\nWhat happens:\n{}", failure.property, failure.message,
                     searching::listed(lines, 45));
}

std::string coverage_report(const LoopCoverage& coverage, const LoopTest& test,
                            Steady::duration took) {
  std::vector<std::string> faults;
  std::string warnings;
  for (const Fault::Kind kind : allowed_faults(test)) {
    const std::string_view name = loops::loop_fault_names.at(loops::index_of(kind));
    const std::int64_t count = coverage.faults.at(loops::index_of(kind));
    faults.push_back(fmt::format("{} {}", name, count));
    // Not every loop sends or commits.
    if (count == 0 && kind != Fault::Kind::fail_send && kind != Fault::Kind::lose_commit)
      warnings += fmt::format("warning: the fault {} never struck\n", name);
  }
  if (coverage.batches == 0 && !test.inputs.empty())
    warnings += "warning: no poll ever gave a message\n";
  return fmt::format(
      "runs: {} in {:.1f} s, with {} records\nfaults: {}\nreached: polls with messages {}, loops "
      "ended by a ClientError {}\n{}",
      coverage.runs, std::chrono::duration<double>(took).count(), coverage.records,
      faults.empty() ? "none" : fmt::format("{}", fmt::join(faults, ", ")), coverage.batches,
      coverage.errors, warnings);
}

class LoopSearch {
 public:
  LoopSearch(const LoopTest& test, const std::source_location& where)
      : test_(test),
        seed_(gtest::seed_asked_for(test.seed)),
        folder_(gtest::folder_for(test.folder, gtest::take_name(seed_), where)),
        effort_(gtest::effort_asked_for(test.runs)),
        judge_(test) {}

  PropertyResult run() {
    if (std::optional<PropertyResult> relapse = first_relapse()) return *relapse;
    const searching::FirstFailure found = sweep();
    PropertyResult result{.runs = coverage_.runs};
    if (found.number) {
      pursue(*found.number, found.failure, result);
    } else {
      result.report = fmt::format("seed: {}\n{}", seed_,
                                  coverage_report(coverage_, test_, Steady::now() - start_));
    }
    return result;
  }

 private:
  std::optional<PropertyResult> first_relapse() {
    for (const fs::path& file : gtest::saved_in(folder_)) {
      const LoopScenario scenario = load_saved(file, test_);
      if (gtest::from_environment("WEIR_DEBUG")) judge_.play(scenario, false, coverage_);
      const LoopTrial trial = judge_.try_alone(scenario, true, true);
      if (!trial.failure) continue;
      return PropertyResult{
          .failed = trial.failure->property,
          .counterexample = file.string(),
          .report = fmt::format("{}\nThis is the saved scenario {}\n",
                                failure_report(*trial.failure, trial.story), file.string())};
    }
    return std::nullopt;
  }

  searching::FirstFailure sweep() {
    const auto by_job =
        kernel::share_with_children<std::array<LoopCoverage, searching::max_jobs>>();
    searching::FirstFailure found;
    for (std::int64_t first = 0; first < effort_.runs && !found.number;) {
      searching::Effort part = effort_;
      part.runs = std::min(effort_.runs - first, runs_per_child * effort_.jobs);
      if (part.time) *part.time -= std::chrono::duration_cast<Duration>(Steady::now() - start_);
      if (first > 0 &&
          (kernel::Interruption::signal() != 0 || (part.time && part.time->count() <= 0)))
        break;
      found = searching::find_first_failure(
          part, [this] { judge_.prepare(); },
          [&](std::int64_t in_part, std::size_t job) {
            const std::int64_t number = first + in_part;
            kernel::allow_processor_time(loop_patience);
            return judge_.play(schedule_loops(test_, seed_, number), number < 5 || number % 50 == 0,
                               by_job->at(job));
          },
          [](std::int64_t /*done*/) {});
      if (found.number) *found.number += first;
      first += part.runs;
    }
    for (const LoopCoverage& coverage : *by_job) coverage_ += coverage;
    return found;
  }

  void pursue(std::int64_t number, const run::Failure& swept, PropertyResult& result) {
    const LoopScenario failing = schedule_loops(test_, seed_, number);
    // A failure that needs the runs before it comes of what they left behind, and cannot be shrunk.
    const std::optional<run::Failure> alone = judge_.try_alone(failing, true).failure;
    LoopScenario shrunk = alone ? shrink_loops(test_, judge_, failing, *alone) : failing;
    const LoopTrial told = judge_.try_alone(shrunk, true, true);
    const run::Failure failure = told.failure.value_or(alone.value_or(run::Failure{
        "deterministic", "",
        fmt::format("a run fails after others, but not alone: look for a static variable. {}: {}",
                    swept.property, swept.message)}));
    shrunk.comment = failure.message;
    result.failed = failure.property;
    result.counterexample =
        searching::save_failure(failure, write_loop_scenario(shrunk), folder_, "").string();
    result.report = fmt::format(
        "{}\nFound in run {}. Shrunk from {} to {} steps, and from {} to {} records.\nThe seed was "
        "{}. Saved, to be run first from now on: {}\n",
        failure_report(failure, told.story), number + 1, failing.steps.size(), shrunk.steps.size(),
        record_count(failing), record_count(shrunk), seed_, result.counterexample);
  }

  const LoopTest& test_;
  std::uint64_t seed_;
  fs::path folder_;
  searching::Effort effort_;
  LoopJudge judge_;
  LoopCoverage coverage_;
  Steady::time_point start_ = Steady::now();
};

}  // namespace

PropertyResult search(const LoopTest& test, const std::source_location& where) {
  check(test);
  std::optional<kernel::Interruption> interruption(std::in_place);
  PropertyResult result = LoopSearch(test, where).run();
  const int signal = kernel::Interruption::signal();
  interruption.reset();
  if (signal != 0) gtest::pass_on(signal, result);
  return result;
}

}  // namespace weir::plain::detail
