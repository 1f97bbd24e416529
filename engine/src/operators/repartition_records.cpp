#include "operators/repartition_records.hpp"

#include <fmt/format.h>

#include "base/binary.hpp"
#include "base/hash.hpp"

namespace weir::operators {
namespace {

constexpr std::string_view marker_header = "weir.advance";
constexpr std::string_view writer_header = "weir.writer";
constexpr std::uint8_t format_version = 1;

}  // namespace

Record TimeMarker::to_record() const {
  Bytes bytes;
  put_int(bytes, format_version);
  put_int(bytes, writer);
  put_int(bytes, advance);
  if (watermark) {
    for (const Timestamp time : {watermark->time, watermark->complete, watermark->held})
      put_int(bytes, time);
  }
  // The time is not the record's timestamp, since brokers refuse timestamps far in the future.
  return {.headers = {{std::string(marker_header), bytes}}};
}

std::optional<TimeMarker> TimeMarker::from(const RecordView& record) {
  if (record.key || record.value || record.headers.size() != 1) return std::nullopt;
  const Header& header = record.headers.front();
  if (header.name != marker_header || !header.value) return std::nullopt;
  BinaryReader reader(*header.value);
  if (const auto version = reader.get<std::uint8_t>(); version != format_version) {
    throw Error(fmt::format("a stream-time marker has format {}, and this Weir reads format {}",
                            version, format_version));
  }
  TimeMarker marker{.writer = reader.get<std::int32_t>(), .advance = reader.get<Timestamp>()};
  if (!reader.rest().empty())
    marker.watermark = {reader.get<Timestamp>(), reader.get<Timestamp>(), reader.get<Timestamp>()};
  return marker;
}

WriterHeader::WriterHeader(std::string_view topic)
    : topic_hash_(big_endian(static_cast<std::uint32_t>(stable_hash(topic)))) {}

Header WriterHeader::of(std::int32_t writer) const {
  return {std::string(writer_header), topic_hash_ + big_endian(writer)};
}

std::optional<std::int32_t> WriterHeader::writer_of(const RecordView& record) const {
  if (record.headers.empty()) return std::nullopt;
  const auto& [name, value] = record.headers.back();
  if (name != writer_header || !value || !value->starts_with(topic_hash_) ||
      value->size() != topic_hash_.size() + sizeof(std::int32_t))
    return std::nullopt;
  return BinaryReader(BytesView(*value).substr(topic_hash_.size())).get<std::int32_t>();
}

RecordView WriterHeader::remove_from(RecordView record) const {
  if (writer_of(record)) record.headers = record.headers.first(record.headers.size() - 1);
  return record;
}

}  // namespace weir::operators
