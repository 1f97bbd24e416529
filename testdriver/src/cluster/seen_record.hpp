#pragma once

#include <cstdint>

#include "base/record.hpp"

namespace weir::cluster {

struct SeenRecord {
  RecordView record;
  std::int32_t partition = 0;
};

}  // namespace weir::cluster
