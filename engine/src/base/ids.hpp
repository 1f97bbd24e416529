#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

namespace weir::inline base {

// Indexes into Graph::nodes and Graph::stores.
using NodeId = std::size_t;
using StoreId = std::size_t;
// An index into TimeOrder::limits().
using LimitId = std::size_t;
// An index into Layout::topics().
using TopicId = std::size_t;

// One sub-topology's work on one partition.
struct TaskId {
  std::int32_t subtopology = 0;
  std::int32_t partition = 0;

  auto operator<=>(const TaskId&) const = default;
};

inline std::string to_string(TaskId task) {
  return std::to_string(task.subtopology) + "_" + std::to_string(task.partition);
}

}  // namespace weir::inline base
