#pragma once

#include <memory>

#include "ports/storage.hpp"

namespace weir::disk {

// In memory, with no faults.
std::unique_ptr<Database> make_map_database();

}  // namespace weir::disk
