#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace weir {

using Offset = std::int64_t;

struct TopicPartition {
  std::string topic;
  std::int32_t partition = 0;

  auto operator<=>(const TopicPartition&) const = default;
};

}  // namespace weir
