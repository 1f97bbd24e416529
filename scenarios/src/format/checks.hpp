// A document's "require", "budgets" and "waive".
#pragma once

#include "document/field.hpp"
#include "document/members.hpp"
#include "topology/graph.hpp"
#include "weir/checks.hpp"

namespace weir::format {

// Adds to `checks`. Throws ScenarioError.
void read_checks(const document::Field& root, const Graph& graph, Checks& checks);
// Leaves out the fields that are empty.
void write_checks(const Checks& checks, document::Members& file);

}  // namespace weir::format
