#pragma once

#include <functional>

#include "config/settings.hpp"
#include "format/scenario.hpp"
#include "report/replay_result.hpp"

namespace weir::brokers {

// Runs a scenario on the cluster that `settings` names, under fresh topic names, and returns what
// `print` does. The result's records last only for that call. `own` are the settings that the file
// alone gives: the scenario's clock goes by them, so that shorter real timeouts change no result.
// A step that makes no sense, or that a real cluster cannot play, throws ScenarioError.
int replay(const format::Scenario& scenario, const config::Settings& own,
           const config::Settings& settings, bool trace,
           const std::function<int(report::ReplayResult)>& print);

}  // namespace weir::brokers
