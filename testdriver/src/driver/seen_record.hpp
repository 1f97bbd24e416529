#pragma once

#include <cstdint>

#include "ports/record.hpp"

namespace weir {

struct SeenRecord {
  RecordView record;
  std::int32_t partition = 0;
};

}  // namespace weir
