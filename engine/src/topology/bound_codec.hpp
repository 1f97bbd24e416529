#pragma once

#include <string>

#include "weir/detail/erased.hpp"

namespace weir::inline topology {

// For bytes that are no record of their own, as in a store: the serde is told `topic`, and sees no
// headers.
detail::CodecPtr bound_to(std::string topic, detail::Part part, detail::CodecPtr codec);

}  // namespace weir::inline topology
