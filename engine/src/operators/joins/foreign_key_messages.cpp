#include "operators/joins/foreign_key_messages.hpp"

#include "base/binary.hpp"
#include "base/murmur3.hpp"

namespace weir::operators {
namespace {

// A bit in the byte that has the version.
constexpr std::uint8_t no_hash = 0x80;
constexpr std::size_t hash_size = 16;

}  // namespace

Bytes Subscription::encode() const {
  Bytes bytes;
  put_int<std::uint8_t>(bytes, (primary_partition ? 1 : 0) | (hash ? 0 : no_hash));
  put_int(bytes, static_cast<std::uint8_t>(request));
  bytes.append(hash.value_or("")).append(primary_key);
  if (primary_partition) put_int(bytes, *primary_partition);
  return bytes;
}

Subscription Subscription::decode(BytesView bytes) {
  BinaryReader reader(bytes);
  const auto first = reader.get<std::uint8_t>();
  const int version = first & ~no_hash;
  Subscription subscription{.request = static_cast<Request>(reader.get<std::uint8_t>())};
  if (version > 1 || subscription.request > Request::subscribe_and_reply_if_found)
    throw SerdeError("it is no subscription of version 0 or 1");
  if ((first & no_hash) == 0) subscription.hash = reader.take(hash_size);
  subscription.primary_key =
      reader.take(reader.rest().size() - (version == 1 ? sizeof(std::int32_t) : 0));
  if (version == 1) subscription.primary_partition = reader.get<std::int32_t>();
  return subscription;
}

Bytes SubscriptionReply::encode() const {
  Bytes bytes = big_endian<std::uint8_t>(hash ? 0 : no_hash);
  return bytes.append(hash.value_or("")).append(foreign_value.value_or(""));
}

SubscriptionReply SubscriptionReply::decode(BytesView bytes) {
  BinaryReader reader(bytes);
  const auto first = reader.get<std::uint8_t>();
  if ((first & ~no_hash) != 0) throw SerdeError("it is no subscription's reply of version 0");
  SubscriptionReply reply;
  if ((first & no_hash) == 0) reply.hash = reader.take(hash_size);
  if (!reader.rest().empty()) reply.foreign_value = reader.rest();
  return reply;
}

std::optional<Bytes> hash_of_row(std::optional<BytesView> value) {
  constexpr std::uint32_t seed = 104729;
  return value ? std::optional(murmur3_128(*value, seed)) : std::nullopt;
}

Bytes subscribers_prefix(BytesView foreign_key) {
  Bytes prefix;
  put_blob(prefix, foreign_key);
  return prefix;
}

}  // namespace weir::operators
