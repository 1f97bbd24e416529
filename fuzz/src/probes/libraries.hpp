// Tells the user's code from the libraries whose headers are compiled along with it.
#pragma once

#include <string>
#include <vector>

namespace weir::probes {

// For each of the files that a program's instrumented code comes from, whether it is the user's.
// A header under include/ or _deps/ is a library's, unless its project also has one of the sources.
std::vector<bool> which_are_users(const std::vector<std::string>& files);

// Whether a function with this mangled name compares values for its caller, as operator==,
// starts_with and std::min do.
bool is_comparing_function(const std::string& symbol);

}  // namespace weir::probes
