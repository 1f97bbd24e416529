// Lets the runner decide when a record that the engine wrote reaches its topic.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "ports/log.hpp"

namespace weir::conformance {

// By topic, in the order sent.
using HeldRecords = std::map<std::string, std::deque<Record>>;

// False if `held` does not have the topic.
bool hold(HeldRecords& held, const std::string& topic, const RecordView& record);

// Records for the topics that `held` has go there instead of to `log`. Both must outlive the
// result.
std::unique_ptr<Log> make_held_log(Log& log, HeldRecords& held);

}  // namespace weir::conformance
