#pragma once

#include "document/field.hpp"
#include "topology/graph.hpp"

namespace weir::format {

// Adds what a document's "require", "budgets" and "waive" say. Throws ScenarioError.
void read_checks(const document::Field& root, const Graph& graph, Checks& checks);

}  // namespace weir::format
