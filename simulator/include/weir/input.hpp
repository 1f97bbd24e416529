#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "weir/types.hpp"

namespace weir {

// Whose default partitioner a producer outside the application has: murmur2 or CRC-32.
enum class ProducerKind : std::uint8_t { java, librdkafka };

// A record for an input topic, as some producer outside the application would write it.
struct InputRecord {
  std::string topic;
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  // Defaults to the virtual wall clock.
  std::optional<Timestamp> timestamp;
  // Defaults to the choice of the topic's producer, which is Java's unless the test says otherwise.
  std::optional<std::int32_t> partition;
  Headers headers;

  bool operator==(const InputRecord&) const = default;
};

}  // namespace weir
