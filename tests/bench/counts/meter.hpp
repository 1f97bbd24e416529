// Marks the work that is counted. Linking this replaces operator new. counting.py tells callgrind
// to toggle its count of instructions at both functions, by their names.
#pragma once

#include <cstdint>
#include <functional>

namespace weir::bench {

// Returns how often `work` called operator new on this thread.
std::int64_t run_counted(const std::function<void()>& work);
// Leaves `work` out of both counts. Only for use within run_counted().
void run_uncounted(const std::function<void()>& work);

}  // namespace weir::bench
