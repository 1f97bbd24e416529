#pragma once

#include <functional>
#include <string>

#include "weir/topology.hpp"

namespace weir::topologies {

// Where a topology writes with a serde.
struct SerdePlace {
  enum class Kind : std::uint8_t { output, repartition, store };

  Kind kind = Kind::store;
  // Of the topic, as the topology spells it, or of the store.
  std::string name;
  detail::Part part = detail::Part::key;
};

using WrapSerde = std::function<detail::CodecPtr(const SerdePlace&, detail::CodecPtr)>;

// The same topology, with something around each serde of its sinks and stores.
Topology with_wrapped_serdes(const Topology& topology, const WrapSerde& wrap);

}  // namespace weir::topologies
