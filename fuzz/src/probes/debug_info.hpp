// Reads a program's debug information through binutils, which come with the linker.
// All of these throw std::runtime_error if the tool fails.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "probes/machine_code.hpp"

namespace weir::probes {

struct Function {
  Extent code;
  std::string mangled_name;
};

struct SourceLine {
  // An index into DebugInfo::files().
  std::size_t file = 0;
  std::size_t line = 0;
};

// An instruction's own line, and then the line of each call through which it was inlined.
using InlineStack = std::vector<SourceLine>;

class DebugInfo {
 public:
  explicit DebugInfo(std::string program) : program_(std::move(program)) {}

  // A stack is empty where nothing is known.
  std::vector<InlineStack> lines_at(const std::vector<Address>& addresses);
  // The paths that lines_at() has come across.
  const std::vector<std::string>& files() const { return files_; }
  // In the order of their addresses.
  std::vector<Function> functions() const;
  // The addresses at which the line changes, in order.
  std::vector<Address> line_starts() const;

 private:
  std::size_t file_index(std::string_view path);

  std::string program_;
  std::vector<std::string> files_;
  std::map<std::string, std::size_t, std::less<>> file_indexes_;
};

}  // namespace weir::probes
