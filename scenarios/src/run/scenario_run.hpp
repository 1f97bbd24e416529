#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "cluster/operations.hpp"
#include "expect/expectation.hpp"
#include "format/scenario.hpp"
#include "run/failure.hpp"
#include "topologies/cluster.hpp"

namespace weir::run {

// For two runs of one scenario whose traces differ.
Failure not_deterministic();

struct RunOptions {
  disk::DiskFactory disks = disk::make_memory_disk;
  kernel::Trace::Reader trace;
  // Hears the few events that a person needs, from the first step on.
  kernel::Trace::Reader story;
  // The user's own check of a run in which the built-in properties hold.
  std::function<std::optional<Failure>(const topologies::Cluster&)> invariant;
  // What assertions in the topology's own functions have found since it was last asked.
  std::function<std::optional<Failure>()> assertions;
  // The same for one that has stopped an instance with this error.
  std::function<std::optional<Failure>(const std::exception&)> thrown_assertion;
  // Hears the run itself, and none of those that a check makes.
  journal::Follower* follower = nullptr;
  std::uint64_t livelock_threshold = journal::RunLimits().livelock_threshold;
};

// One scenario on one simulated cluster, a step at a time. Once it has failed, it does nothing
// more.
//
// A step that makes no sense, or a topology that does not fit its topics, throws ScenarioError.
class ScenarioRun {
 public:
  // Starts the scenario's instances, and ignores its steps. `scenario` must outlive the run.
  ScenarioRun(const format::Scenario& scenario, const RunOptions& options);

  // `index` is the step's place in its scenario.
  void apply(const format::Step& step, std::size_t index);
  void settle();
  // Fails if a fault is still armed: it tested nothing.
  void require_faults_fired();
  void disarm() { cluster_.disarm(); }
  // After the last settle().
  void check_properties();
  void fail(Failure failure);

  const std::optional<Failure>& failure() const { return failure_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // A full suppress buffer has stopped an instance, as it was told to, and would stop any other.
  bool shut_down() const { return shut_down_.has_value(); }
  const topologies::Cluster& cluster() const { return cluster_; }
  const format::Scenario& scenario() const { return scenario_; }
  const RunOptions& options() const { return options_; }
  // All that a read_committed reader can see, in the order written. It lasts as long as the run.
  std::vector<cluster::SeenRecord> visible(const std::string& topic) const;

 private:
  template <class Work>
  void guarded(Work work);

  template <class Step>
  void perform(const Step& step) {
    weir::cluster::perform(cluster_, step, index_.value_or(0));
  }
  void perform(const step::Produce& produce);
  void perform(const step::Advance& advance);
  void perform(const step::Resume& resume);
  void perform(const step::Reconnect& reconnect);
  void perform(const step::Start& start);
  void perform(const step::Upgrade& upgrade);
  void perform(const step::ExpectRecords& expected);
  void perform(const step::ExpectTable& expected);
  void perform(const step::ExpectStore& expected);
  void perform(const step::ExpectDropped& expected);
  void perform(const step::ExpectStop& expected);

  void expect(std::string_view subject, const std::optional<std::string>& difference);
  void fail_on(const checkers::Findings& findings);
  void judge();
  void judge_before_upgrade();
  bool fail_if_armed(std::optional<int> instance);
  void notice_stopped_instances();
  bool is_unexpected(const std::exception_ptr& error) const;

  const format::Scenario& scenario_;
  RunOptions options_;
  bool begun_ = false;
  topologies::Cluster cluster_;
  std::optional<std::size_t> index_;
  // No step has been taken since it last settled.
  bool settled_ = true;
  std::map<std::string, cluster::ReadPosition> expected_up_to_;
  // The errors that an expect_stop has accounted for.
  std::vector<std::exception_ptr> expected_errors_;
  std::optional<Failure> failure_;
  std::optional<std::string> shut_down_;
  std::vector<std::string> warnings_;
  // The check of result_deadline forces more results out, and those do not count.
  std::map<std::string, std::size_t> visible_before_deadline_;
};

// Shows bytes as scenario files do.
checkers::Printer scenario_printer();

// Runs all of `scenario` and checks the properties, but for `deterministic`.
std::unique_ptr<ScenarioRun> run_once(const format::Scenario& scenario, const RunOptions& options);
// Whether another run of its scenario gives the same trace.
bool is_repeatable(const ScenarioRun& run);
// With `deterministic` too, if the scenario asks for it.

std::unique_ptr<ScenarioRun> run_scenario(const format::Scenario& scenario,
                                          const RunOptions& options = {});

// The sinks' topics, and that for dead letters.
std::set<std::string> output_topics(const Layout& layout);

}  // namespace weir::run
