#include "adapters/kafka/rdkafka/record_codec.hpp"

#include <array>
#include <optional>
#include <tuple>

namespace weir::kafka {
namespace {

using HeadersPtr = Owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;

constexpr Timestamp stand_in_for_zero = 1;

// librdkafka tells null from empty by the pointer, and an empty view may hold a null one.
const char* pointer_to(std::optional<BytesView> bytes) {
  if (!bytes) return nullptr;
  return bytes->empty() ? "" : bytes->data();
}

std::optional<BytesView> view_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return BytesView(static_cast<const char*>(data), size);
}

void add_header(const HeadersPtr& headers, std::string_view name, std::optional<BytesView> value) {
  rd_kafka_header_add(headers.get(), pointer_to(name), std::ssize(name), pointer_to(value),
                      value ? std::ssize(*value) : 0);
}

HeadersPtr encode_headers(const RecordView& record) {
  if (record.headers.empty() && record.timestamp != 0) return nullptr;
  HeadersPtr headers(rd_kafka_headers_new(record.headers.size() + 1));
  for (const Header& header : record.headers) add_header(headers, header.name, header.value);
  if (record.timestamp == 0) add_header(headers, zero_timestamp_header, std::nullopt);
  return headers;
}

void set_bytes(rd_kafka_vu_t& field, std::optional<BytesView> bytes) {
  // RD_KAFKA_MSG_F_COPY keeps librdkafka from writing through the pointer.
  field.u.mem.ptr = const_cast<char*>(pointer_to(bytes));
  field.u.mem.size = bytes ? bytes->size() : 0;
}

// librdkafka allocates a buffer to parse headers, even to find that there are none. But a message
// points into its fetch, where a record of Kafka's format 2 has the number of its headers just
// after its value. Only in that format is a value so close behind its key.
bool surely_lacks_headers(const rd_kafka_message_t& message) {
  constexpr std::uintptr_t longest_gap = 3;
  if (message.key_len == 0 || message.len == 0) return false;
  const std::uintptr_t gap = reinterpret_cast<std::uintptr_t>(message.payload) -
                             reinterpret_cast<std::uintptr_t>(message.key) - message.key_len;
  return gap >= 1 && gap <= longest_gap &&
         static_cast<const char*>(message.payload)[message.len] == 0;
}

}  // namespace

ErrorPtr RecordEncoder::enqueue(rd_kafka_t* producer, rd_kafka_topic_t* topic,
                                std::int32_t partition, const RecordView& record, void* opaque) {
  HeadersPtr headers = encode_headers(record);
  std::size_t count = 0;
  const auto add = [&](rd_kafka_vtype_t type) -> rd_kafka_vu_t& {
    fields_[count].vtype = type;
    return fields_[count++];
  };
  add(RD_KAFKA_VTYPE_RKT).u.rkt = topic;
  add(RD_KAFKA_VTYPE_PARTITION).u.i32 = partition;
  add(RD_KAFKA_VTYPE_MSGFLAGS).u.i = RD_KAFKA_MSG_F_COPY;
  add(RD_KAFKA_VTYPE_TIMESTAMP).u.i64 =
      record.timestamp == 0 ? stand_in_for_zero : record.timestamp;
  add(RD_KAFKA_VTYPE_OPAQUE).u.ptr = opaque;
  set_bytes(add(RD_KAFKA_VTYPE_KEY), record.key);
  set_bytes(add(RD_KAFKA_VTYPE_VALUE), record.value);
  if (headers) add(RD_KAFKA_VTYPE_HEADERS).u.headers = headers.get();
  ErrorPtr error(rd_kafka_produceva(producer, fields_.data(), count));
  if (!error) std::ignore = headers.release();  // The queued message owns them now.
  return error;
}

RecordView decode_without_headers(const rd_kafka_message_t& message) {
  return {.key = view_of(message.key, message.key_len),
          .value = view_of(message.payload, message.len),
          .timestamp = rd_kafka_message_timestamp(&message, nullptr),
          .offset = message.offset,
          .leader_epoch = rd_kafka_message_leader_epoch(&message)};
}

RecordView decode(const rd_kafka_message_t& message, Headers& headers) {
  RecordView record = decode_without_headers(message);
  rd_kafka_headers_t* parsed = nullptr;
  if (surely_lacks_headers(message) ||
      rd_kafka_message_headers(&message, &parsed) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return record;
  std::size_t count = 0;
  for (std::size_t index = 0; index < rd_kafka_header_cnt(parsed); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    rd_kafka_header_get_all(parsed, index, &name, &value, &size);
    if (name != zero_timestamp_header) {
      Header& header = count < headers.size() ? headers[count] : headers.emplace_back();
      ++count;
      header.name = name;
      header.value = view_of(value, size);
    } else if (record.timestamp == stand_in_for_zero) {
      // Any other time was stamped by the broker, and stands.
      record.timestamp = 0;
    }
  }
  record.headers = std::span(headers).first(count);
  return record;
}

}  // namespace weir::kafka
