#pragma once

#include <memory>

#include "ports/storage.hpp"

namespace weir::state {

// For stores that are not persistent. It is gone with its task.
std::unique_ptr<Database> make_memory_database();

}  // namespace weir::state
