#pragma once

#include <string_view>

namespace weir::kernel {

// In the message of each error that a fault makes up, to tell it from one that the topology earned.
constexpr std::string_view injected_mark = "(injected by the simulator)";

}  // namespace weir::kernel
