#pragma once

#include <weir/topology.hpp>

namespace examples {

// Reads lines of text from "text-lines", and writes each word's running count to "word-counts".
weir::Topology word_count();

}  // namespace examples
