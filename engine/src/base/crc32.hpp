#pragma once

#include <cstdint>

#include "weir/types.hpp"

namespace weir::inline base {

// The partition that librdkafka's default partitioner picks for a key that is not empty.
std::int32_t crc32_partition(BytesView key, std::int32_t partitions);

}  // namespace weir::inline base
