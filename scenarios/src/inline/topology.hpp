// Topologies written in a scenario file. They are built with the public DSL, as a user's would be.
#pragma once

#include <map>
#include <string>

#include "document/field.hpp"
#include "records/topic.hpp"
#include "weir/topology.hpp"

namespace weir::inlined {

// Sources and sinks use the encodings that `topics` declares. Throws ScenarioError, and so does the
// factory if the nodes do not fit together. The factory does not refer to the document.
TopologyFactory read_inline_topology(const document::Field& nodes,
                                     const std::map<std::string, records::ScenarioTopic>& topics);

}  // namespace weir::inlined
