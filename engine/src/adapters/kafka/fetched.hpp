#pragma once

#include <librdkafka/rdkafka.h>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/record.hpp"

namespace weir::kafka {

// What a partition's queue has delivered, in order. Keys and values stay in librdkafka's buffers.
// It takes a few messages at a time, which are then still in the processor's cache when they are
// freed. While it has any, it must be destroyed before their client.
class Fetched {
 public:
  Fetched() = default;
  ~Fetched() { clear(); }
  Fetched(const Fetched&) = delete;
  Fetched& operator=(const Fetched&) = delete;

  // A record, the end of the log, or a failure; null once all that refill() found is read. It lasts
  // until the next call.
  const rd_kafka_message_t* next(rd_kafka_queue_t* queue);
  // The records that follow, without their headers.
  std::span<const RecordView> upcoming(std::size_t most);

  // Only when next() has given null. Never blocks; false if the queue is empty.
  bool refill(rd_kafka_queue_t* queue);

 private:
  void clear();

  std::array<rd_kafka_message_t*, 128> messages_{};
  std::size_t count_ = 0;
  std::size_t read_ = 0;
  // How many of the messages that refill() found are still in the queue.
  std::size_t queued_ = 0;
  std::vector<RecordView> upcoming_;
};

}  // namespace weir::kafka
