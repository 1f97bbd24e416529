#include "format/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "format/scenario.hpp"

namespace weir {
namespace {

std::vector<RegisteredTopology>& registry() {
  static std::vector<RegisteredTopology> topologies;
  return topologies;
}

}  // namespace

// This runs before main, where nothing could catch an exception, so mistakes wait for a lookup.
Registration::Registration(RegisteredTopology topology) {
  const auto place =
      std::ranges::upper_bound(registry(), topology.name, {}, &RegisteredTopology::name);
  registry().insert(place, std::move(topology));
}

const std::vector<RegisteredTopology>& format::registered_topologies() {
  std::string_view previous;
  for (const RegisteredTopology& entry : registry()) {
    if (entry.name.empty()) throw Error("a topology is registered with no name: set .name");
    if (entry.name == previous) {
      throw Error(fmt::format("two topologies are registered as '{}': rename one", entry.name));
    }
    if (!entry.topology) {
      throw Error(fmt::format("'{}' is registered with no topology: set .topology", entry.name));
    }
    previous = entry.name;
  }
  return registry();
}

const RegisteredTopology& format::find_topology(const std::string& name) {
  std::vector<std::string> names;
  for (const RegisteredTopology& entry : registered_topologies()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw document::ScenarioError(
      fmt::format("no topology is registered as '{}'.{}", name,
                  names.empty() ? " This program has none." : suggest(name, names)));
}

}  // namespace weir
