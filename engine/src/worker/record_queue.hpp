#pragma once

#include <cstddef>
#include <cstdint>

#include "base/byte_arena.hpp"
#include "base/chunked_vector.hpp"
#include "base/ids.hpp"
#include "base/record.hpp"

namespace weir::worker {

// Copies of records that wait for the producer, oldest first. It frees them all at once.
class RecordQueue {
 public:
  struct Entry {
    TopicId topic = 0;
    std::int32_t partition = 0;
    PackedRecordView record;
  };

  bool empty() const { return popped_ == entries_.size(); }
  std::size_t bytes() const { return bytes_; }
  const Entry& front() const { return entries_[popped_]; }

  void push(TopicId topic, std::int32_t partition, RecordView record) {
    if (record.key) record.key = arena_.copy(*record.key);
    if (record.value) record.value = arena_.copy(*record.value);
    const Headers* headers =
        record.headers.empty()
            ? nullptr
            : &headers_.push_back({record.headers.begin(), record.headers.end()});
    entries_.push_back({topic, partition, {record, headers}});
    bytes_ += footprint_of(record);
  }

  void pop() {
    if (++popped_ == entries_.size()) clear();
  }

  void clear() {
    if (entries_.empty()) return;
    entries_.clear();
    arena_.clear();
    headers_.clear();
    popped_ = bytes_ = 0;
  }

 private:
  ChunkedVector<Entry> entries_;
  std::size_t popped_ = 0;
  ByteArena arena_;
  ChunkedVector<Headers> headers_;
  std::size_t bytes_ = 0;
};

}  // namespace weir::worker
