// The port's records as librdkafka's messages. librdkafka replaces timestamp 0 with the wall clock,
// so such a record travels with timestamp 1 and a marker header.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "base/record.hpp"

namespace weir::kafka {

constexpr std::string_view zero_timestamp_header = "weir.zero";

class RecordEncoder {
 public:
  // Copies `record` into the send queue; null on success.
  ErrorPtr enqueue(rd_kafka_t* producer, rd_kafka_topic_t* topic, std::int32_t partition,
                   const RecordView& record, void* opaque);

 private:
  // Kept, since each is mostly padding that would have to be zeroed for every record.
  std::array<rd_kafka_vu_t, 8> fields_{};
};

RecordView decode_without_headers(const rd_kafka_message_t& message);
// The result points into `message` and `headers`, whose strings are used again.
RecordView decode(const rd_kafka_message_t& message, Headers& headers);

}  // namespace weir::kafka
