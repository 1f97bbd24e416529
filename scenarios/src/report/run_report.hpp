#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "report/event_log.hpp"
#include "report/explanation.hpp"
#include "report/page.hpp"
#include "run/scenario_run.hpp"

namespace weir::report {

// Follows one run of a scenario for --report and --explain: the records of each application, or the
// story of poll loops. It cannot follow records through an upgrade, as the nodes change.
class RunReport {
 public:
  // Sets `options` up to be followed. `on_event` is called after each thing that happens.
  RunReport(const format::Scenario& scenario, run::RunOptions& options,
            const std::function<void()>& on_event = {});
  RunReport(const RunReport&) = delete;
  RunReport& operator=(const RunReport&) = delete;

  // These three need the run to exist still.
  std::vector<std::string> remarks() const;
  std::vector<Explanation> explain(const std::vector<std::string>& keys) const;
  std::vector<RunData> data(const std::optional<checkers::Failure>& failure) const;

 private:
  const format::Scenario& scenario_;
  // By application.
  std::deque<EventLog> event_logs_;
  std::vector<std::string> story_;
};

}  // namespace weir::report
