#include "weir/schema_registry.hpp"

#include "support/varint.hpp"

namespace weir::detail {

void append_schema_frame(std::int32_t id, const std::optional<std::vector<std::int32_t>>& indexes,
                         Bytes& out) {
  out += '\0';
  put_int(out, id);
  if (!indexes) return;
  // The first message of a file, being the usual case, is written as an empty list.
  const bool first = *indexes == std::vector{0};
  put_varint(out, first ? 0 : static_cast<std::int32_t>(indexes->size()));
  if (first) return;
  for (const std::int32_t index : *indexes) put_varint(out, index);
}

std::pair<std::int32_t, BytesView> split_schema_frame(BytesView bytes, bool has_indexes) {
  if (bytes.size() < 5 || bytes.front() != '\0')
    throw SerdeError("the bytes do not begin with the schema registry's zero byte and schema id");
  BinaryReader reader(bytes.substr(1));
  const auto id = reader.get<std::int32_t>();
  std::int32_t count = has_indexes ? get_varint(reader) : 0;
  if (count < 0) throw SerdeError("the list of message indexes has a negative length");
  for (; count > 0; --count) get_varint(reader);
  return {id, reader.rest()};
}

}  // namespace weir::detail
