// A thin layer over librdkafka. Every failure throws, and every topic has bench::partitions.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "adapters/kafka/rdkafka/handles.hpp"

namespace weir::bench {

constexpr int timeout_ms = 30'000;

using Properties = std::vector<std::pair<std::string, std::string>>;

void check(rd_kafka_resp_err_t code);
// Takes ownership.
void check(rd_kafka_error_t* error);

inline std::string_view key_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.key), message.key_len};
}
inline std::string_view value_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

class RawClient {
 public:
  RawClient(rd_kafka_type_t type, const Properties& properties);

  rd_kafka_t* get() const { return client_.get(); }
  kafka::TopicPtr topic(const std::string& name) const;

  // Waits while the queue is full. RD_KAFKA_PARTITION_UA leaves the choice to the partitioner.
  void send(const kafka::TopicPtr& topic, std::int32_t partition, std::string_view key,
            std::string_view value, std::int64_t timestamp) const;

 private:
  kafka::Owned<rd_kafka_t, rd_kafka_destroy> client_;
};

// Reads all partitions of a topic, in no group.
class TopicReader {
 public:
  TopicReader(const RawClient& consumer, const std::string& topic, std::int64_t offset);
  ~TopicReader();
  TopicReader(const TopicReader&) = delete;
  TopicReader& operator=(const TopicReader&) = delete;

  // Visits what comes within a moment: records, and the ends of partitions, which have `err` set.
  template <class Visitor>
  void poll(Visitor visit) {
    const auto count = rd_kafka_consume_batch_queue(queue_.get(), 1, batch_.data(), batch_.size());
    if (count < 0) check(rd_kafka_last_error());
    for (rd_kafka_message_t* raw : std::span(batch_).first(static_cast<std::size_t>(count))) {
      const kafka::MessagePtr message(raw);
      if (raw->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) check(raw->err);
      visit(*raw);
    }
  }

 private:
  kafka::TopicPtr topic_;
  kafka::QueuePtr queue_;
  std::array<rd_kafka_message_t*, 1000> batch_{};
};

}  // namespace weir::bench
