// What a database keeps beside a store's data, to say how much of the log that data reflects.
// decode() throws StorageError if a newer Weir wrote the bytes, and SerdeError if they are damaged.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/topic_partition.hpp"
#include "weir/types.hpp"

namespace weir::restore {

Bytes checkpoint_key(std::string_view store);

struct TaskCheckpoint {
  std::string layout;
  std::string changelog_id;
  Offset offset = 0;
  // When, by the wall clock, the data last had the whole changelog.
  Timestamp current_at = 0;
  // The record before `offset` ended a transaction, so `offset` itself holds no data.
  bool marker_follows = false;

  Bytes encode() const;
  static TaskCheckpoint decode(BytesView bytes, std::string_view store);
};

struct GlobalCheckpoint {
  std::string topic_id;
  // When, by the wall clock, the data last had the whole topic.
  Timestamp current_at = 0;
  // By partition.
  std::vector<Offset> offsets;

  Bytes encode() const;
  static GlobalCheckpoint decode(BytesView bytes, std::string_view store);
};

}  // namespace weir::restore
