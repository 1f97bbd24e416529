#include "operators/advance_marker.hpp"

#include <fmt/format.h>

#include "support/binary.hpp"

namespace weir {
namespace {

constexpr std::string_view header_name = "weir.advance";
constexpr std::uint8_t format_version = 1;

}  // namespace

Record AdvanceMarker::to_record() const {
  Bytes bytes;
  put_int(bytes, format_version);
  put_int(bytes, writer);
  put_int(bytes, time);
  // The time is not the record's timestamp, since brokers refuse timestamps far in the future.
  return {.headers = {{std::string(header_name), bytes}}};
}

std::optional<AdvanceMarker> AdvanceMarker::from(const RecordView& record) {
  if (record.key || record.value || record.headers.size() != 1) return std::nullopt;
  const Header& header = record.headers.front();
  if (header.name != header_name || !header.value) return std::nullopt;
  BinaryReader reader(*header.value);
  if (const auto version = reader.get<std::uint8_t>(); version != format_version) {
    throw Error(fmt::format("a stream-time marker has format {}, and this Weir reads format {}",
                            version, format_version));
  }
  return AdvanceMarker{.writer = reader.get<std::int32_t>(), .time = reader.get<Timestamp>()};
}

}  // namespace weir
