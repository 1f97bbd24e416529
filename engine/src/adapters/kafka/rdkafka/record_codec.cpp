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

rd_kafka_vu_t bytes_field(rd_kafka_vtype_t type, std::optional<BytesView> bytes) {
  // RD_KAFKA_MSG_F_COPY keeps librdkafka from writing through the pointer.
  return {type, {.mem = {const_cast<char*>(pointer_to(bytes)), bytes ? bytes->size() : 0}}};
}

}  // namespace

ErrorPtr enqueue(rd_kafka_t* producer, rd_kafka_topic_t* topic, std::int32_t partition,
                 const RecordView& record) {
  HeadersPtr headers = encode_headers(record);
  const Timestamp timestamp = record.timestamp == 0 ? stand_in_for_zero : record.timestamp;
  const auto fields = std::to_array<rd_kafka_vu_t>({
      {RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = timestamp}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
      bytes_field(RD_KAFKA_VTYPE_KEY, record.key),
      bytes_field(RD_KAFKA_VTYPE_VALUE, record.value),
  });
  ErrorPtr error(rd_kafka_produceva(producer, fields.data(), fields.size()));
  if (!error) std::ignore = headers.release();  // The queued message owns them now.
  return error;
}

RecordView decode(const rd_kafka_message_t& message, Headers& headers) {
  Timestamp timestamp = rd_kafka_message_timestamp(&message, nullptr);
  headers.clear();
  rd_kafka_headers_t* parsed = nullptr;
  if (rd_kafka_message_headers(&message, &parsed) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    for (std::size_t index = 0; index < rd_kafka_header_cnt(parsed); ++index) {
      const char* name = nullptr;
      const void* value = nullptr;
      std::size_t size = 0;
      rd_kafka_header_get_all(parsed, index, &name, &value, &size);
      if (name != zero_timestamp_header) {
        headers.push_back({name, std::optional<Bytes>(view_of(value, size))});
      } else if (timestamp == stand_in_for_zero) {
        // Any other time was stamped by the broker, and stands.
        timestamp = 0;
      }
    }
  }
  return {.key = view_of(message.key, message.key_len),
          .value = view_of(message.payload, message.len),
          .timestamp = timestamp,
          .headers = headers,
          .offset = message.offset,
          .leader_epoch = rd_kafka_message_leader_epoch(&message)};
}

}  // namespace weir::kafka
