#pragma once

#include <cstdint>
#include <optional>

#include "ports/record.hpp"

namespace weir {

// How an advance of stream time crosses a repartition topic: each task that writes the topic puts
// one of these on every partition, behind all that it wrote before. It has a header, and no key or
// value.
struct AdvanceMarker {
  // The partition of the task that wrote it.
  std::int32_t writer = 0;
  Timestamp time = 0;

  Record to_record() const;
  // Nothing for a data record. Throws Error for a marker that cannot be read.
  static std::optional<AdvanceMarker> from(const RecordView& record);
};

}  // namespace weir
