#include "operators/joins/foreign_key_messages.hpp"

#include <bit>

#include "base/binary.hpp"

namespace weir::operators {
namespace {

// A bit in the byte that has the version.
constexpr std::uint8_t no_hash = 0x80;
constexpr std::size_t hash_size = 16;

constexpr std::uint64_t first_multiplier = 0x87c37b91114253d5;
constexpr std::uint64_t second_multiplier = 0x4cf5ad432745937f;

std::uint64_t avalanche(std::uint64_t word) {
  word = (word ^ word >> 33) * 0xff51afd7ed558ccd;
  word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53;
  return word ^ word >> 33;
}

// MurmurHash3, x64 128-bit: its two words, each big-endian.
Bytes murmur3_128(BytesView bytes, std::uint32_t seed) {
  const std::uint64_t length = bytes.size();
  const auto take_word = [&bytes] {
    const BytesView word = bytes.substr(0, 8);
    bytes.remove_prefix(word.size());
    return read_little_endian(word);
  };
  std::uint64_t first = seed;
  std::uint64_t second = seed;
  while (!bytes.empty()) {
    const bool whole_block = bytes.size() >= 16;
    first ^= std::rotl(take_word() * first_multiplier, 31) * second_multiplier;
    if (whole_block) first = ((std::rotl(first, 27) + second) * 5) + 0x52dce729;
    second ^= std::rotl(take_word() * second_multiplier, 33) * first_multiplier;
    if (whole_block) second = ((std::rotl(second, 31) + first) * 5) + 0x38495ab5;
  }
  first = (first ^ length) + (second ^ length);
  second = avalanche((second ^ length) + first);
  first = avalanche(first) + second;

  Bytes hash = big_endian(first);
  put_int(hash, second + first);
  return hash;
}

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
