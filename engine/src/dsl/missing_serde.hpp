#pragma once

#include <string_view>

#include "weir/detail/erased.hpp"

namespace weir::detail {

// Throws TopologyError, with the C++ type, for a codec that is null. `where` is what needs it.
void require_serde(std::string_view where, Part part, const CodecPtr& codec);
void require_serdes(std::string_view where, const CodecPtr& key, const CodecPtr& value);

}  // namespace weir::detail
