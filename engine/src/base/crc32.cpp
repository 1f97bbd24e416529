#include "base/crc32.hpp"

#include <zlib.h>

namespace weir::inline base {

std::int32_t crc32_partition(BytesView key, std::int32_t partitions) {
  const uLong hash = crc32_z(0, reinterpret_cast<const Bytef*>(key.data()), key.size());
  return static_cast<std::int32_t>(hash % static_cast<uLong>(partitions));
}

}  // namespace weir::inline base
