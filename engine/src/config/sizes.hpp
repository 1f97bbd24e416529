#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

namespace weir::config {

// How much the engine reads, does or keeps at a time. No result depends on these. Small values
// bring the boundaries of pages, batches and buffers within reach of a test's few records.
struct Sizes {
  // statestore.scan.page.rows.
  std::size_t page_rows = 128;
  // step.max.records.
  int step_records = std::numeric_limits<int>::max();
  // statestore.buffer.max.entries.
  std::size_t buffer_entries = std::numeric_limits<std::size_t>::max();

  // Each loop and each buffer has a size that suits it, which these settings can only lower.
  int step(int usual) const { return std::min(usual, step_records); }
  std::size_t buffer(std::size_t usual) const { return std::min(usual, buffer_entries); }
};

}  // namespace weir::config
