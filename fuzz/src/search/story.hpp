#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace weir::searching {

// Indented, with repeats folded, and without the middle if there are still more than `most` lines.
// A few lines that come again and again with other numbers are a repeat too.
std::string folded(const std::vector<std::string>& all, std::size_t most);

}  // namespace weir::searching
