#pragma once

#include <optional>
#include <span>
#include <string>

#include "weir/topic_partition.hpp"
#include "weir/types.hpp"

namespace weir {

constexpr Timestamp no_timestamp = -1;

// A record in someone else's memory. Null and empty are different keys and values.
struct RecordView {
  std::optional<BytesView> key;
  std::optional<BytesView> value;
  Timestamp timestamp = no_timestamp;
  std::span<const Header> headers;
  // Set on records that were read; ignored on those that are sent.
  Offset offset = -1;
};

inline std::size_t payload_size(const RecordView& record) {
  return record.key.value_or("").size() + record.value.value_or("").size();
}

struct Record {
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  Timestamp timestamp = no_timestamp;
  Headers headers;

  bool operator==(const Record&) const = default;

  RecordView view(Offset offset = -1) const { return {key, value, timestamp, headers, offset}; }

  static Record copy_of(const RecordView& view) {
    return {std::optional<Bytes>(view.key), std::optional<Bytes>(view.value), view.timestamp,
            Headers(view.headers.begin(), view.headers.end())};
  }
};

}  // namespace weir
