// The steps that do harm. Each function takes the body of its verb, and throws ScenarioError.
#pragma once

#include "scenario/field.hpp"
#include "scenario/scenario.hpp"

namespace weir {

int read_instance(const Field& body);

step::Inject read_fault(const Field& body, sim::Fault::Kind kind);
step::Operation read_operation(const Field& body, step::Operation::Kind kind);
// A setting's value can be a string, a number, true or false.
std::map<std::string, std::string> read_settings(const Field& settings);
TopicConfig read_topic_config(const Field& settings);
step::SkewClock read_skew_clock(const Field& body);
step::SlowWork read_slow_work(const Field& body);
step::Outage read_outage(const Field& body);
step::Slow read_slow(const Field& body);
step::FailEffect read_fail_effect(const Field& body);

}  // namespace weir
