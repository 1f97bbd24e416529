// What the cluster says of a topic that can change while an application runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/record.hpp"

namespace weir::inline ports {

struct TopicState {
  // The topic is deleted, or is no longer the one that the tasks were laid out on.
  bool missing = false;
  std::string id;
  std::int32_t partitions = 1;
  // Both as batch_size() counts: the limit on a batch, and the largest record that Weir tries.
  std::size_t max_batch_bytes = default_max_message_bytes;
  std::size_t max_record_bytes = default_max_message_bytes;
  // The producer's limit on a record is below the topic's, or the topic's cannot be read.
  bool limited_by_producer = true;
  // How far a timestamp may be from the brokers' clock.
  Duration max_ahead = Duration::max();
  Duration max_behind = Duration::max();

  bool operator==(const TopicState&) const = default;
};

// By TopicId.
using TopicStates = std::vector<TopicState>;

// The facts that a transaction's writes are checked against. They do not change within it.
struct WriteRules {
  std::shared_ptr<const TopicStates> topics;
  // A recent wall-clock time, which spares most timestamp checks a reading of the clock.
  Timestamp as_of = 0;
  // Records of a merged repartition say which task wrote them.
  bool names_writers = false;
};

}  // namespace weir::inline ports
