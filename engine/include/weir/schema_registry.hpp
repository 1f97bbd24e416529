// The schema registry's wire framing around any serde: a zero byte, the schema's id, for Protobuf
// the message's place in its schema, and then the payload. Talking to a registry is left to the
// caller.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "weir/serde.hpp"

namespace weir {

// Both functions are called for every record, so they should cache. If the registry cannot be
// reached, they should throw RetryableError.
template <class T>
struct SchemaLookup {
  // The id of the schema to write with. The registry's usual subject is "<topic>-key" or
  // "<topic>-value".
  std::function<std::int32_t(const SerdeContext& context)> id_for_writing;
  // The serde that reads the payloads of that schema. If this is left out, one reads them all.
  std::function<Serde<T>(std::int32_t id, const SerdeContext& context)> reader_for;
  // Only for Protobuf: the message's index in its file, then in each message that it is nested in.
  // {0} is the first.
  std::optional<std::vector<std::int32_t>> message_indexes;
};

namespace detail {

void append_schema_frame(std::int32_t id, const std::optional<std::vector<std::int32_t>>& indexes,
                         Bytes& out);
// Gives the id and the payload.
std::pair<std::int32_t, BytesView> split_schema_frame(BytesView bytes, bool has_indexes);

}  // namespace detail

template <class T>
Serde<T> schema_registry_serde(const Serde<T>& payload, const SchemaLookup<T>& lookup) {
  if (!payload) throw SerdeError("schema_registry_serde needs a serde for the payload");
  return {[payload, lookup](const T& value, Bytes& out, const SerdeContext& context) {
            if (!lookup.id_for_writing)
              throw SerdeError("writing needs SchemaLookup::id_for_writing");
            detail::append_schema_frame(lookup.id_for_writing(context), lookup.message_indexes,
                                        out);
            payload.codec()->encode(&value, out, context);
          },
          [payload, lookup](BytesView bytes, const SerdeContext& context) {
            const auto [id, rest] =
                detail::split_schema_frame(bytes, lookup.message_indexes.has_value());
            return (lookup.reader_for ? lookup.reader_for(id, context) : payload)
                .deserialize(rest, context);
          }};
}

}  // namespace weir
