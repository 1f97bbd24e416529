// The steps that do harm. Each function takes the body of its verb, and throws ScenarioError.
#pragma once

#include "document/field.hpp"
#include "format/scenario.hpp"

namespace weir::format {

int read_instance(const document::Field& body);

step::Inject read_fault(const document::Field& body, faults::Fault::Kind kind);
step::Operation read_operation(const document::Field& body, step::Operation::Kind kind);
// A setting's value can be a string, a number, true or false.
std::map<std::string, std::string> read_settings(const document::Field& settings);
TopicConfig read_topic_config(const document::Field& settings);
step::SkewClock read_skew_clock(const document::Field& body);
step::SlowWork read_slow_work(const document::Field& body);
step::Outage read_outage(const document::Field& body);
step::Slow read_slow(const document::Field& body);
step::FailEffect read_fail_effect(const document::Field& body);

}  // namespace weir::format
