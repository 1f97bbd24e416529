#pragma once

#include <functional>
#include <optional>
#include <string>

#include "record/extent.hpp"

namespace weir::record {

// Gives `add` the entries of a scenario's "state" for the start of the extent's inputs, whose
// earliest record has the time `starts_at`. Returns a sentence on how exact that is.
std::string record_state(admin::Connection& connection, const admin::Deployment& deployment,
                         const Extent& extent, std::optional<Timestamp> starts_at,
                         const std::function<void(std::string)>& add);

}  // namespace weir::record
