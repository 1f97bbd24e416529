#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::config {

struct PropertyLine {
  int line = 0;
  std::string name;
  std::string value;
};

// Reads the syntax of Java's Properties, from UTF-8. Unlike Java it drops a byte-order mark and the
// blanks after a value, which are never meant. Throws ConfigError, naming `path` and the line.
std::vector<PropertyLine> parse_properties(std::string_view text, const std::string& path);

}  // namespace weir::config
