#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace weir {

// One sub-topology's work on one partition.
struct TaskId {
  std::int32_t subtopology = 0;
  std::int32_t partition = 0;

  auto operator<=>(const TaskId&) const = default;
};

inline std::string to_string(TaskId task) {
  return std::to_string(task.subtopology) + "_" + std::to_string(task.partition);
}

}  // namespace weir
