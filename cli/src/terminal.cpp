#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

namespace weir::cli {
namespace {

std::string_view variable_or_empty(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string program_name() { return program_invocation_short_name; }

std::string painted(std::string_view text, Colour colour, std::FILE* stream) {
  if (isatty(fileno(stream)) != 1 || !variable_or_empty("NO_COLOR").empty() ||
      variable_or_empty("TERM") == "dumb")
    return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", static_cast<int>(colour), text);
}

}  // namespace weir::cli
