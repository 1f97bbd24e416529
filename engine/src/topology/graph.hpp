// A built topology: plain data that tasks are made from, and that tools can read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/detail/erased.hpp"
#include "weir/windows.hpp"

namespace weir {

class Operator;
struct OperatorContext;

// Makes one task's copy of a node.
using OperatorFactory = std::function<std::unique_ptr<Operator>(const OperatorContext&)>;

// Indexes into Graph::nodes and Graph::stores.
using NodeId = std::size_t;
using StoreId = std::size_t;

enum class StoreKind : std::uint8_t { key_value, window, suppress_buffer };

struct StoreSpec {
  std::string name;
  StoreKind kind = StoreKind::key_value;
  // The key as the table's readers see it: windowed for a window store and a suppress buffer.
  detail::CodecPtr key;
  detail::CodecPtr value;
  // Set for a window store and a suppress buffer.
  std::optional<TimeWindows> windows;

  const TimeWindows& time_windows() const {
    if (!windows) throw Error("store '" + name + "' has no windows");
    return *windows;
  }
};

enum class NodeKind : std::uint8_t {
  source,
  sink,
  stateless,
  aggregate,
  window_aggregate,
  suppress,
};

struct NodeSpec {
  std::string name;
  NodeKind kind = NodeKind::stateless;
  std::vector<NodeId> parents;
  // In the order in which they get each record.
  std::vector<NodeId> children;
  std::vector<StoreId> stores;

  // For sources and sinks. The name of a repartition topic lacks its "<application.id>-".
  std::string topic;
  bool repartition = false;
  detail::CodecPtr key;
  detail::CodecPtr value;

  // On a table: whether a node downstream needs each update's previous value too.
  bool sends_old_values = false;
  OperatorFactory make;
};

// Nodes that are joined by edges, and so run in one task. Lists are in the order of the graph.
struct Subtopology {
  std::vector<NodeId> nodes;
  std::vector<NodeId> sources;
  std::vector<NodeId> sinks;
  std::vector<StoreId> stores;
};

namespace detail {

struct Graph {
  // Every node comes after its parents.
  std::vector<NodeSpec> nodes;
  std::vector<StoreSpec> stores;
  std::vector<Subtopology> subtopologies;
};

}  // namespace detail

using Graph = detail::Graph;

}  // namespace weir
