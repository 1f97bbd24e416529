#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "ports/log.hpp"

namespace weir::faults {

// Something that an operator, or a broker's bad day, does to a topic or to the group.
struct Operation {
  enum class Kind : std::uint8_t {
    add_partitions,
    delete_topic,
    recreate_topic,
    configure_topic,
    delete_records,
    truncate,
    corrupt,
    delete_offsets,
  };

  Kind kind = Kind::delete_offsets;
  // By its full name.
  std::string topic;
  // The topic's new count. For recreate_topic, 0 keeps the one that it had.
  std::int32_t partitions = 0;
  std::int32_t partition = 0;
  Offset offset = 0;
  TopicConfig config;
};

// In the order of the enum. They are the verbs of scenario files too.
constexpr auto operation_names = std::to_array<std::string_view>(
    {"add_partitions", "delete_topic", "recreate_topic", "configure_topic", "delete_records",
     "truncate", "corrupt", "delete_offsets"});

constexpr std::string_view to_string(Operation::Kind kind) {
  return operation_names.at(static_cast<std::size_t>(kind));
}

// What it does, for a story.
std::string in_words(const Operation& operation);

}  // namespace weir::faults
