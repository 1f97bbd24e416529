#pragma once

#include <algorithm>
#include <cstdint>

#include "base/binary.hpp"
#include "state/local_store.hpp"

namespace weir::state {

inline constexpr std::size_t sequence_size = sizeof(std::int32_t);

// For a store whose keys end in a sequence number. If Kafka Streams or a tool wrote the offsets,
// none was committed, and one that started over could overwrite a record.
inline void resume_sequence(std::int64_t& sequence, const LocalStore& store) {
  if (sequence != -1) return;
  store.for_each([&](BytesView key, BytesView /*value*/) {
    if (key.size() < sequence_size) throw SerdeError("a key on disk has no sequence number");
    const BytesView tail = key.substr(key.size() - sequence_size);
    sequence = std::max<std::int64_t>(sequence, BinaryReader(tail).get<std::int32_t>());
  });
}

}  // namespace weir::state
