// What libFuzzer tries bytes on. Each returns if the bytes were read, or were refused with a
// weir::Error. Anything else that comes of them is a bug.
#pragma once

#include "weir/types.hpp"

namespace weir::targets {

// A scenario file; after a zero byte, the file "side" beside it.
void scenario(BytesView input);
void properties(BytesView input);
// A byte that picks a decoder of stored or control bytes, and then what that gets.
void stored(BytesView input);

}  // namespace weir::targets
