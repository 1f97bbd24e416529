#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "weir/types.hpp"

namespace weir {

// A record for an input topic, as some producer outside the application would write it.
struct InputRecord {
  std::string topic;
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  // Defaults to the virtual wall clock.
  std::optional<Timestamp> timestamp;
  // Defaults to the choice of Java's partitioner.
  std::optional<std::int32_t> partition;
  Headers headers;

  bool operator==(const InputRecord&) const = default;
};

}  // namespace weir
