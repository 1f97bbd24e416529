#include "faults/operation.hpp"

#include <fmt/format.h>

namespace weir::faults {

std::string in_words(const Operation& operation) {
  const auto& [kind, topic, partitions, partition, offset, config] = operation;
  switch (kind) {
    case Operation::Kind::add_partitions:
      return fmt::format("topic {} grows to {} partitions", topic, partitions);
    case Operation::Kind::delete_topic:
      return fmt::format("topic {} is deleted", topic);
    case Operation::Kind::recreate_topic:
      return fmt::format("topic {} is made anew", topic);
    case Operation::Kind::configure_topic:
      return fmt::format("topic {} gets other settings", topic);
    case Operation::Kind::delete_records:
      return fmt::format("{}/{} is deleted up to offset {}", topic, partition, offset);
    case Operation::Kind::truncate:
      return fmt::format("{}/{} is truncated to offset {}", topic, partition, offset);
    case Operation::Kind::corrupt:
      return fmt::format("a bit flips at offset {} of {}/{}", offset, topic, partition);
    case Operation::Kind::delete_offsets:
      break;
  }
  return "the group's offsets are deleted";
}

}  // namespace weir::faults
