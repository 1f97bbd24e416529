#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace weir {

namespace detail {
struct Graph;
}

// What StreamsBuilder::build() returns: a fixed graph of operators. Copies are cheap.
class Topology {
 public:
  // The text of Kafka Streams' TopologyDescription.
  std::string describe() const;

  // For Weir's own use.
  explicit Topology(std::shared_ptr<const detail::Graph> graph) : graph_(std::move(graph)) {}
  const detail::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const detail::Graph> graph_;
};

// The simulator calls this for each start of an instance, as a new process would.
using TopologyFactory = std::function<Topology()>;

}  // namespace weir
