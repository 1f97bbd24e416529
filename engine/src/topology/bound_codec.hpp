#pragma once

#include <string>

#include "weir/detail/erased.hpp"

namespace weir::inline topology {

// Wraps a codec for bytes that are not a record of their own, as in a store. The serde is always
// told `topic`, and sees no headers.
detail::CodecPtr bound_to(std::string topic, detail::Part part, detail::CodecPtr codec);

}  // namespace weir::inline topology
