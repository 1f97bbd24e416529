// The schema registry's wire framing around any serde: a zero byte, the schema's id, for Protobuf
// the message's place in its schema, and then the payload. Talking to a registry is left to the
// caller.
#pragma once

#include <array>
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
  // {0} is the first. By default a value's come from T's descriptor. For a key or a lite message
  // they must be given, unless only Weir's internal topics hold it. A record with other indexes
  // holds another type of message, and is refused.
  std::optional<std::vector<std::int32_t>> message_indexes;
  // Gives the indexes for each schema id, if the message's place differs between schemas.
  std::function<std::vector<std::int32_t>(std::int32_t id)> message_indexes_for;
  // Lets a Protobuf key or lite message go to any topic without indexes. Other clients cannot read
  // it, but keys that were written that way keep their bytes, partitions and state.
  bool allow_missing_indexes = false;
};

namespace detail {

void append_schema_frame(std::int32_t id, const std::optional<std::vector<std::int32_t>>& indexes,
                         Bytes& out);
// Gives the id and what follows it.
std::pair<std::int32_t, BytesView> split_schema_frame(BytesView bytes);
// Gives the payload. Throws SerdeError unless the indexes before it are `expected`, or there are
// none and they `may_be_missing`.
BytesView skip_message_indexes(BytesView bytes, const std::vector<std::int32_t>& expected,
                               bool may_be_missing);

// Throws SerdeError unless the topic is internal, since other clients need the indexes.
void require_indexes_unneeded(const SerdeContext& context);

template <class T>
bool writes_protobuf(const Serde<T>& payload) {
  constexpr bool is_message = requires(const T& message) { message.SerializePartialAsString(); };
  return is_message && payload.format().encoding == Encoding::base64;
}

// Nothing unless T is a Protobuf message with a descriptor, and `payload` writes it in binary.
template <class T>
std::optional<std::vector<std::int32_t>> declared_message_indexes(const Serde<T>& payload) {
  if constexpr (requires { T::descriptor()->containing_type()->index(); }) {
    if (writes_protobuf(payload)) {
      std::vector<std::int32_t> indexes;
      for (const auto* type = T::descriptor(); type != nullptr; type = type->containing_type())
        indexes.insert(indexes.begin(), type->index());
      return indexes;
    }
  }
  return std::nullopt;
}

}  // namespace detail

template <class T>
Serde<T> schema_registry_serde(const Serde<T>& payload, const SchemaLookup<T>& lookup) {
  if (!payload) throw SerdeError("schema_registry_serde needs a serde for the payload");
  // A key is found by its bytes, so a stored one must never gain indexes that nobody asked for.
  const std::array indexes{
      lookup.message_indexes ? lookup.message_indexes : detail::declared_message_indexes(payload),
      lookup.message_indexes};
  return {[payload, lookup, indexes](const T& value, Bytes& out, const SerdeContext& context) {
            if (!lookup.id_for_writing)
              throw SerdeError("writing needs SchemaLookup::id_for_writing");
            const std::int32_t id = lookup.id_for_writing(context);
            const auto& fixed = indexes.at(context.is_key ? 1 : 0);
            if (lookup.message_indexes_for) {
              detail::append_schema_frame(id, lookup.message_indexes_for(id), out);
            } else {
              if (!fixed && detail::writes_protobuf(payload) && !lookup.allow_missing_indexes)
                detail::require_indexes_unneeded(context);
              detail::append_schema_frame(id, fixed, out);
            }
            detail::codec_of(payload)->encode(&value, out, context);
          },
          [payload, lookup, indexes](BytesView bytes, const SerdeContext& context) {
            auto [id, rest] = detail::split_schema_frame(bytes);
            if (lookup.message_indexes_for) {
              rest = detail::skip_message_indexes(rest, lookup.message_indexes_for(id), false);
            } else if (const auto& expected = indexes.at(context.is_key ? 1 : 0)) {
              // Weir 0.1.0 stored no indexes unless it was given them.
              rest = detail::skip_message_indexes(rest, *expected, !lookup.message_indexes);
            }
            return (lookup.reader_for ? lookup.reader_for(id, context) : payload)
                .deserialize(rest, context);
          }};
}

}  // namespace weir
