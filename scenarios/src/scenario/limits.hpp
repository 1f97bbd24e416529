// What a scenario may ask for. docs/scenarios.md lists the same figures.
#pragma once

#include <cstddef>

namespace weir {

constexpr int max_instances = 64;
constexpr int max_partitions = 1024;
constexpr std::size_t max_scenario_bytes = std::size_t{1} << 30;
constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

// Copying JSON and forwarding a record both recurse, so these protect the stack.
constexpr std::size_t max_inline_nodes = 256;
constexpr std::size_t max_file_nesting = 128;
// Leaves room for each node to wrap a value from a file once more.
constexpr std::size_t max_record_nesting = 512;

}  // namespace weir
