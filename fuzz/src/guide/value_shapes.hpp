#pragma once

#include <cstdint>
#include <functional>

#include "weir/format.hpp"
#include "weir/types.hpp"

namespace weir::guide {

// 0 to 8 as they are, and beyond that the number of bits.
std::int64_t magnitude_of(std::int64_t number);

// Tells `found` what each field of a value is like, and then the value as a whole. Values that differ
// only in their ids, or in numbers of the same magnitude, are alike.
void for_each_shape(BytesView value, Encoding encoding,
                    const std::function<void(std::uint64_t field, std::uint64_t shape)>& found);

}  // namespace weir::guide
