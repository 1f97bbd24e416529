#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "weir/topic_partition.hpp"
#include "weir/types.hpp"

namespace weir::inline base {

constexpr Timestamp no_timestamp = -1;

// A record in someone else's memory. Null and empty are different keys and values.
struct RecordView {
  std::optional<BytesView> key;
  std::optional<BytesView> value;
  Timestamp timestamp = no_timestamp;
  std::span<const Header> headers;
  // Set on records that were read; ignored on those that are sent.
  Offset offset = -1;
  // The epoch of the partition leader that appended the record.
  std::int32_t leader_epoch = -1;
};

// A record to be sent, in half the space of a RecordView. Its key and value are each under 2 GiB.
class PackedRecordView {
 public:
  // `headers` are those of `record`, or null if it has none.
  PackedRecordView(const RecordView& record, const Headers* headers)
      : key_(record.key ? record.key->data() : nullptr),
        value_(record.value ? record.value->data() : nullptr),
        headers_(headers),
        timestamp_(record.timestamp),
        key_size_(record.key ? static_cast<std::int32_t>(record.key->size()) : -1),
        value_size_(record.value ? static_cast<std::int32_t>(record.value->size()) : -1) {}

  RecordView view() const {
    return {bytes_at(key_, key_size_), bytes_at(value_, value_size_), timestamp_,
            headers_ != nullptr ? *headers_ : std::span<const Header>()};
  }

 private:
  static std::optional<BytesView> bytes_at(const char* data, std::int32_t size) {
    return size < 0 ? std::nullopt : std::optional(BytesView(data, static_cast<std::size_t>(size)));
  }

  const char* key_;
  const char* value_;
  const Headers* headers_;
  Timestamp timestamp_;
  // -1 for a null.
  std::int32_t key_size_;
  std::int32_t value_size_;
};

inline std::size_t payload_size(const RecordView& record) {
  return record.key.value_or("").size() + record.value.value_or("").size();
}

// About what a copy of the record takes in a queue.
inline std::size_t footprint_of(const RecordView& record) {
  constexpr std::size_t overhead = 200;
  std::size_t bytes = overhead + payload_size(record);
  for (const Header& header : record.headers)
    bytes += sizeof(Header) + header.name.size() + (header.value ? header.value->size() : 0);
  return bytes;
}

constexpr std::size_t batch_header_bytes = 61;

// The bytes of an uncompressed batch with just this record, which is what max.message.bytes limits.
inline std::size_t batch_size(const RecordView& record) {
  const auto with_length = [](std::size_t size) {
    // A length is a zigzag varint.
    return size + ((std::bit_width((2 * size) | 1U) + 6) / 7);
  };

  constexpr std::size_t attributes_and_deltas = 3;
  std::size_t size = attributes_and_deltas + with_length(record.key.value_or("").size()) +
                     with_length(record.value.value_or("").size()) +
                     (with_length(record.headers.size()) - record.headers.size());
  for (const Header& header : record.headers)
    size += with_length(header.name.size()) + with_length(header.value ? header.value->size() : 0);
  return batch_header_bytes + with_length(size);
}

// A broker's default max.message.bytes.
constexpr std::size_t default_max_message_bytes = 1'048'588;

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

}  // namespace weir::inline base
