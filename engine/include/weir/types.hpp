// The vocabulary shared by all of Weir: bytes, times and headers.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

using Bytes = std::string;
using BytesView = std::string_view;

// Milliseconds since the Unix epoch.
using Timestamp = std::int64_t;
using Duration = std::chrono::milliseconds;

struct Header {
  std::string name;
  std::optional<Bytes> value;

  bool operator==(const Header&) const = default;
};
using Headers = std::vector<Header>;

}  // namespace weir
