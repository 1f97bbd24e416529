#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "weir/aggregator_terms.hpp"

namespace weir::detail {

// An open group, or the marker that a closed one leaves. They are one row, so that no crash can
// leave a key with neither.
struct GroupRow {
  GroupStatus status = GroupStatus::open;
  // The number of events, corrections included.
  std::int64_t count = 0;
  std::int64_t corrections = 0;
  // When an open group's timeout began, or when a closed group closed. Each is on the clock of its
  // own timer.
  Timestamp since = 0;
  // The latest timestamp among the group's events.
  Timestamp timestamp = 0;
  std::set<std::string> ids;
  // The types and headers are kept only while the group is open.
  std::set<std::string> types;
  Headers headers;
  // A closed group keeps its value only if corrections are sent.
  std::optional<Bytes> value;

  Bytes encode() const;
  // Throws SerdeError, or StorageError for a newer format, which no handler may skip.
  static GroupRow decode(BytesView bytes);
};

}  // namespace weir::detail
