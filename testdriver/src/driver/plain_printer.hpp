#pragma once

#include "properties/evidence.hpp"

namespace weir {

// Shows text, JSON and numbers as they are, and all else in hex.
Printer plain_printer();

}  // namespace weir
