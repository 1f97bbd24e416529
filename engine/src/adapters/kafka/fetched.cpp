#include "adapters/kafka/fetched.hpp"

#include <algorithm>

#include "adapters/kafka/rdkafka/record_codec.hpp"

namespace weir::kafka {

const rd_kafka_message_t* Fetched::next(rd_kafka_queue_t* queue) {
  if (read_ < count_) return messages_[read_++];
  clear();
  if (queued_ == 0) return nullptr;
  const ssize_t taken =
      rd_kafka_consume_batch_queue(queue, 0, messages_.data(), std::min(queued_, messages_.size()));
  // The queue's length also counts transaction markers, which it never gives.
  if (taken <= 0) {
    queued_ = 0;
    return nullptr;
  }
  count_ = static_cast<std::size_t>(taken);
  queued_ -= count_;
  return messages_[read_++];
}

std::span<const RecordView> Fetched::upcoming(std::size_t most) {
  upcoming_.clear();
  for (std::size_t i = read_; i < count_ && upcoming_.size() < most; ++i) {
    if (messages_[i]->err == RD_KAFKA_RESP_ERR_NO_ERROR)
      upcoming_.push_back(decode_without_headers(*messages_[i]));
  }
  return upcoming_;
}

bool Fetched::refill(rd_kafka_queue_t* queue) {
  queued_ = rd_kafka_queue_length(queue);
  return queued_ > 0;
}

void Fetched::clear() {
  for (rd_kafka_message_t* message : std::span(messages_).first(count_))
    rd_kafka_message_destroy(message);
  count_ = read_ = 0;
}

}  // namespace weir::kafka
