#include "restore/checkpoint.hpp"

#include <fmt/format.h>

#include "base/binary.hpp"
#include "ports/storage.hpp"

namespace weir::restore {
namespace {

constexpr std::int32_t checkpoint_version = 1;

BinaryReader past_checkpoint_version(BytesView bytes, std::string_view store) {
  BinaryReader reader(bytes);
  if (const auto version = reader.get<std::int32_t>(); version > checkpoint_version) {
    throw StorageError(fmt::format(
        "the local state of store '{}' has format {}, and this Weir reads up to format {}", store,
        version, checkpoint_version));
  }
  return reader;
}

}  // namespace

// No store's name is empty, so no store's data begins with a zero byte.
Bytes checkpoint_key(std::string_view store) { return '\0' + Bytes(store); }

Bytes TaskCheckpoint::encode() const {
  Bytes bytes;
  put_int(bytes, checkpoint_version);
  put_blob(bytes, layout);
  put_blob(bytes, changelog_id);
  put_int(bytes, offset);
  put_int(bytes, current_at);
  put_int<std::uint8_t>(bytes, marker_follows ? 1 : 0);
  return bytes;
}

TaskCheckpoint TaskCheckpoint::decode(BytesView bytes, std::string_view store) {
  BinaryReader reader = past_checkpoint_version(bytes, store);
  return {.layout = std::string(reader.blob().value_or("")),
          .changelog_id = std::string(reader.blob().value_or("")),
          .offset = reader.get<Offset>(),
          .current_at = reader.get<Timestamp>(),
          .marker_follows = reader.get<std::uint8_t>() != 0};
}

Bytes GlobalCheckpoint::encode() const {
  Bytes bytes;
  put_int(bytes, checkpoint_version);
  put_blob(bytes, topic_id);
  put_int(bytes, current_at);
  for (const Offset offset : offsets) put_int(bytes, offset);
  return bytes;
}

GlobalCheckpoint GlobalCheckpoint::decode(BytesView bytes, std::string_view store) {
  BinaryReader reader = past_checkpoint_version(bytes, store);
  GlobalCheckpoint checkpoint{.topic_id = std::string(reader.blob().value_or("")),
                              .current_at = reader.get<Timestamp>()};
  while (!reader.rest().empty()) checkpoint.offsets.push_back(reader.get<Offset>());
  return checkpoint;
}

}  // namespace weir::restore
