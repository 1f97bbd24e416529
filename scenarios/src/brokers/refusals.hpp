#pragma once

#include "config/settings.hpp"
#include "format/scenario.hpp"

namespace weir::brokers {

// Throws ScenarioError, which names each step and setting that a real cluster cannot play, and why.
void require_playable_on_brokers(const format::Scenario& scenario,
                                 const config::Settings& settings);

}  // namespace weir::brokers
