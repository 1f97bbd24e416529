#pragma once

#include <cstdint>
#include <string>

namespace weir::config {

enum class OnError : std::uint8_t { fail, skip, dead_letter };

// The exception handlers: what happens to a record that fails. Results depend on them, as on the
// topology.
struct ErrorPolicy {
  OnError deserialization = OnError::fail;
  OnError processing = OnError::fail;
  OnError production = OnError::fail;
  // Empty if no handler needs it.
  std::string dead_letter_topic;
};

}  // namespace weir::config
