#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weir {

enum class OnError : std::uint8_t { fail, skip, dead_letter };

// What becomes of a record that fails. It decides results, as the topology does.
struct ErrorPolicy {
  OnError deserialization = OnError::fail;
  OnError processing = OnError::fail;
  OnError production = OnError::fail;
  // Empty if no handler needs it.
  std::string dead_letter_topic;
  // librdkafka's message.max.bytes.
  std::size_t max_record_bytes = 1'000'000;
};

}  // namespace weir
