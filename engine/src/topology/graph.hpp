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

enum class StoreKind : std::uint8_t { key_value, window, suppress_buffer, unmatched };

struct StoreSpec {
  std::string name;
  StoreKind kind = StoreKind::key_value;
  // The key as the table's readers see it: windowed for a window store and a suppress buffer.
  detail::CodecPtr key;
  detail::CodecPtr value;
  // Set for a window store, and for a suppress buffer that waits for windows to close.
  std::optional<TimeWindows> windows;

  // Off in a join's stores, whose writes nobody downstream waits for.
  bool cached = true;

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
  table,
  join,
};

struct NodeSpec {
  std::string name;
  NodeKind kind = NodeKind::stateless;
  std::vector<NodeId> parents;
  // In the order in which they get each record.
  std::vector<NodeId> children;
  // The stores that it writes, and the tables of other nodes that it looks rows up in.
  std::vector<StoreId> stores;
  std::vector<NodeId> looks_up;

  // For sources and sinks. The name of a repartition topic lacks its "<application.id>-".
  std::string topic;
  bool repartition = false;
  detail::CodecPtr key;
  detail::CodecPtr value;

  // On a repartition's sink, if the user chose it.
  std::optional<std::int32_t> partitions;
  // On a source: its records go before others with the same timestamp.
  bool feeds_table = false;
  // On a left join, and on the repartition filters before it.
  bool keeps_null_keys = false;
  // On a branch of a split; empty for the default one.
  detail::Predicate accepts;

  // On a table: whether a node downstream needs each update's previous value too.
  bool sends_old_values = false;
  OperatorFactory make;
};

// Sources whose topics must have equal numbers of partitions, for the sake of `join`.
struct Copartitioning {
  std::string join;
  std::vector<NodeId> sources;
};

// Nodes that are joined by edges or look-ups, and so run in one task. Lists are in the order of the
// graph.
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
  std::vector<Copartitioning> copartitioned;

  // The sources from which records reach `node`, sorted.
  std::vector<NodeId> sources_of(NodeId node) const;
  // The stores that a look-up in `table` reads.
  std::vector<StoreId> stores_behind(NodeId table) const;
};

}  // namespace detail

using Graph = detail::Graph;

}  // namespace weir
