#pragma once

#include "checkers/evidence/evidence.hpp"

namespace weir::cluster {

// Shows text, JSON and numbers as they are, and all else in hex.
checkers::Printer plain_printer();

}  // namespace weir::cluster
