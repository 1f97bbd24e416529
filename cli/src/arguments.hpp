// The flags of each command.
#pragma once

#include <functional>

namespace weir::cli {

// Returns what the command line asks for, which gives the exit status. Throws UsageError.
std::function<int()> parse_arguments(int argc, char** argv);

}  // namespace weir::cli
