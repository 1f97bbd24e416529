#pragma once

#include <map>
#include <string>

#include "weir/config.hpp"

namespace weir::config {

// The properties that Weir may write to a file: those that can change a simulated run. The others
// say how to reach a cluster or tune its clients, and any of them may be a credential.
std::map<std::string, std::string> saved_properties(const Config& config);

}  // namespace weir::config
