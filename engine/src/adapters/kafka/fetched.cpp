#include "adapters/kafka/fetched.hpp"

#include <algorithm>
#include <iterator>

#include "adapters/kafka/rdkafka/record_codec.hpp"

namespace weir::kafka {

Fetched::Next Fetched::next() {
  if (failure_) std::rethrow_exception(failure_);
  if (read_.item == items_.size()) return {};
  const Item& item = items_[read_.item++];
  if (item.is_event) return &events_[read_.event++];
  record_ = {.key = take(item.key_size),
             .value = take(item.value_size),
             .timestamp = item.timestamp,
             .headers = std::span(headers_).subspan(read_.header, item.header_count),
             .offset = item.offset,
             .leader_epoch = item.leader_epoch};
  read_.header += item.header_count;
  return &record_;
}

void Fetched::shrink() {
  constexpr std::size_t kept_bytes = 256 << 10;
  if (bytes_.capacity() + (items_.capacity() * sizeof(Item)) <= kept_bytes) return;
  items_ = std::vector<Item>();
  Bytes().swap(bytes_);
  headers_ = Headers();
  read_ = {};
}

bool Fetched::refill(rd_kafka_queue_t* queue) {
  // A join asks its idle input once for each record of the other.
  if (rd_kafka_queue_length(queue) == 0) return false;
  items_.clear();
  header_bytes_ = 0;
  bytes_.clear();
  headers_.clear();
  events_.clear();
  read_ = {};
  const auto on_message = [](rd_kafka_message_t* message, void* opaque) noexcept {
    auto& self = *static_cast<Fetched*>(opaque);
    try {
      self.add(*message);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  };
  rd_kafka_consume_callback_queue(queue, 0, on_message, this);
  return true;
}

void Fetched::add(const rd_kafka_message_t& message) {
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    events_.push_back({message.err, message.offset, rd_kafka_message_errstr(&message)});
    items_.push_back({.is_event = true});
    return;
  }
  const RecordView record = decode(message, scratch_);
  items_.push_back({.key_size = add(record.key),
                    .value_size = add(record.value),
                    .header_count = scratch_.size(),
                    .timestamp = record.timestamp,
                    .offset = record.offset,
                    .leader_epoch = record.leader_epoch});
  for (const Header& header : scratch_)
    header_bytes_ += header.name.size() + (header.value ? header.value->size() : 0);
  std::ranges::move(scratch_, std::back_inserter(headers_));
}

std::ptrdiff_t Fetched::add(std::optional<BytesView> bytes) {
  if (!bytes) return -1;
  bytes_ += *bytes;
  return std::ssize(*bytes);
}

std::optional<BytesView> Fetched::take(std::ptrdiff_t size) {
  if (size < 0) return std::nullopt;
  const BytesView bytes(bytes_.data() + read_.byte, static_cast<std::size_t>(size));
  read_.byte += bytes.size();
  return bytes;
}

}  // namespace weir::kafka
