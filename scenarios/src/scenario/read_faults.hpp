// The steps that do harm. Each function takes the body of its verb, and throws ScenarioError.
#pragma once

#include "scenario/field.hpp"
#include "scenario/scenario.hpp"

namespace weir {

int read_instance(const Field& body);

step::Inject read_fault(const Field& body, sim::Fault::Kind kind);
step::SkewClock read_skew_clock(const Field& body);
step::SlowWork read_slow_work(const Field& body);
step::Outage read_outage(const Field& body);
step::Slow read_slow(const Field& body);
step::FailEffect read_fail_effect(const Field& body);

}  // namespace weir
