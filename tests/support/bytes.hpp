#pragma once

#include <string>
#include <string_view>

namespace weir::testing_support {

// Bytes from hex digits; spaces are for the reader.
inline std::string hex(std::string_view digits) {
  std::string bytes;
  std::string pair;
  for (const char digit : digits) {
    if (digit != ' ') pair += digit;
    if (pair.size() < 2) continue;
    bytes += static_cast<char>(std::stoi(pair, nullptr, 16));
    pair.clear();
  }
  return bytes;
}

}  // namespace weir::testing_support
