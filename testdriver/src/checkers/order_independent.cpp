// The run's input goes through healthy clusters again: one record at a time with no cache, then
// with other answers from the system's clocks and randomness, and then a partition at a time.
#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/clean_runs.hpp"
#include "checkers/evidence/event_times.hpp"

namespace weir::checkers {
namespace {

// Whether the run itself owes the same results: nothing but order and timing can have swayed it.
bool is_comparable(const topologies::Application& application, std::optional<Duration> lag) {
  const journal::Journal& journal = application.journal();
  if (!application.any_live() || journal.any_task_advanced || !journal.rewinds.empty() ||
      application.settings().max_task_idle.count() > 0 ||
      (!application.settings().exactly_once && journal.may_repeat()) ||
      std::ranges::any_of(journal.calls, [](const auto& call) { return call.error != nullptr; }))
    return false;
  for (const journal::Attempt& attempt : journal.attempts) {
    using enum journal::TaskEvent::Kind;
    for (const journal::TaskEvent& event : attempt.events) {
      if (event.kind == alarm_fired || event.kind == clock_read) return false;
    }
  }
  const std::vector<Timestamp> times = event_time_after_each_input(application);
  Timestamp rested_at = 0;
  for (std::size_t i = 0; lag && i < times.size(); ++i) {
    if (journal.inputs[i].after_rest) rested_at = times[i];
    if (times[i] - rested_at > lag->count()) return false;
  }
  return true;
}

class Comparison {
 public:
  Comparison(const topologies::Application& application, const Evidence& evidence,
             Findings& findings)
      : application_(application), evidence_(evidence), findings_(findings) {}

  void run() {
    const std::deque<Feed::Input>& inputs = application_.journal().inputs;
    const Feed singly = one_at_a_time(std::vector(inputs.begin(), inputs.end()));
    std::set<journal::SystemUse> uses;
    {
      const CleanRun first(application_, singly);
      if (first.error()) return report(failure_in(first, singly));
      expected_ = {histories_of(first.application()), singly.when};
      uses = first.application().journal().system_uses;
    }
    for (const Feed& feed : with_other_answers(singly, uses)) {
      if (failure_in(CleanRun(application_, feed), feed)) return blame_answers(feed, uses);
    }
    for (const Feed& feed : by_partition(application_, evidence_.checks.partition_lag)) {
      if (fails(feed)) return;
    }
    if (is_comparable(application_, evidence_.checks.partition_lag))
      report(difference_from({histories_of(application_), "in this run"}));
  }

 private:
  // Finds the one use whose answers matter, unless it takes several.
  void blame_answers(const Feed& all_varied, const std::set<journal::SystemUse>& uses) {
    if (fails_with_the_same_answers()) return;
    for (const journal::SystemUse& use : uses) {
      Feed feed = all_varied;
      if (feed.varied) feed.varied->only = use;
      feed.when = fmt::format("when {} and gets other answers", to_string(use));
      if (fails(feed)) return;
    }
    fails(all_varied);
  }

  bool fails(const Feed& feed) {
    const CleanRun run(application_, feed);
    std::optional<ResultsDiffer> found = failure_in(run, feed);
    if (!found) return false;
    if (!feed.varied && kernel::entropy_was_drawn() && fails_with_the_same_answers()) return true;
    report(found);
    run.tell();
    return true;
  }

  bool fails_with_the_same_answers() {
    const std::deque<Feed::Input>& inputs = application_.journal().inputs;
    Feed same = one_at_a_time(std::vector(inputs.begin(), inputs.end()));
    same.when =
        "when just that is done again. Does a function keep a random generator or a counter in a "
        "static variable?";
    report(failure_in(CleanRun(application_, same), same));
    return findings_.failure().has_value();
  }

  std::optional<ResultsDiffer> failure_in(const CleanRun& run, const Feed& feed) const {
    if (run.shut_down()) return std::nullopt;
    if (const std::optional<std::string> error = run.error())
      return ResultsDiffer{"error", fmt::format("the application stops {}: {}", feed.when, *error)};
    return difference_from({histories_of(run.application()), feed.when});
  }

  std::optional<ResultsDiffer> difference_from(const NamedHistories& actual) const {
    for (const NodeSpec* sink : output_sinks(evidence_.layout.graph())) {
      if (auto found =
              difference_in(*sink, Compared::last_values, expected_, actual, evidence_.print))
        return found;
    }
    return std::nullopt;
  }

  void report(const std::optional<ResultsDiffer>& found) {
    if (found) findings_.fail(Property::order_independent, found->topic, found->message);
  }

  const topologies::Application& application_;
  const Evidence& evidence_;
  Findings& findings_;
  NamedHistories expected_;
};

}  // namespace

void check_order_independent(const topologies::Application& application, const Evidence& evidence,
                             Findings& findings) {
  if (!application.journal().inputs.empty()) Comparison(application, evidence, findings).run();
}

}  // namespace weir::checkers
