#pragma once

#include "config/settings.hpp"
#include "scenario/scenario.hpp"

namespace weir::cli {

// Throws ScenarioError, which names each step and setting that a real cluster cannot play, and why.
void require_playable_on_brokers(const Scenario& scenario, const Settings& settings);

}  // namespace weir::cli
