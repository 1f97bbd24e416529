#pragma once

#include "scenario/field.hpp"
#include "topology/graph.hpp"

namespace weir {

// Adds what a document's "require", "budgets" and "waive" say. Throws ScenarioError.
void read_checks(const Field& root, const Graph& graph, Checks& checks);

}  // namespace weir
