#include "kernel/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace weir::kernel {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr const char* clear_line = "\r\033[K";

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) == 1), due_(Steady::now() + 1s) {}

ProgressLine::~ProgressLine() { clear(); }

void ProgressLine::clear() {
  if (shown_) std::fputs(clear_line, stderr);
  shown_ = false;
}

void ProgressLine::show(std::string_view text) {
  if (!on_terminal_ || Steady::now() < due_) return;
  fmt::print(stderr, "{}{}", clear_line, text);
  shown_ = true;
  due_ = Steady::now() + 200ms;
}

}  // namespace weir::kernel
