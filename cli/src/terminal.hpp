// The program's name and colours, for output to a terminal.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace weir::cli {

// As the user typed it, without its folder.
std::string program_name();

// The numbers are ANSI's.
enum class Colour : std::uint8_t { red = 31, green = 32, yellow = 33 };

// Leaves the text plain unless the stream is a terminal that has colours, and NO_COLOR is empty.
std::string painted(std::string_view text, Colour colour, std::FILE* stream = stdout);

}  // namespace weir::cli
