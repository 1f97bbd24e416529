#pragma once

#include <functional>
#include <memory>

#include "ports/storage.hpp"

namespace weir::sim {

// Before each write it asks `fills_up`. From the first yes on, all writes fail and change nothing.
std::unique_ptr<Storage> with_limited_space(std::unique_ptr<Storage> storage,
                                            std::function<bool()> fills_up);

}  // namespace weir::sim
