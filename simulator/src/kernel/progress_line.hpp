#pragma once

#include <chrono>
#include <string_view>

namespace weir::kernel {

// One line on standard error that is written over. It shows only on a terminal, and only once the
// work has taken a second.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(std::string_view text);
  void clear();

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace weir::kernel
