#include "runtime/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "operators/advance_marker.hpp"

namespace weir {
namespace {

// The control topic, if the task has external inputs, is the first sender of advances. The writers
// of its repartition topics follow.
std::size_t control_senders(const Layout& layout, const std::vector<NodeId>& inputs) {
  const auto external = [&](NodeId source) { return !layout.graph().nodes[source].repartition; };
  return std::ranges::any_of(inputs, external) ? 1 : 0;
}

std::size_t writers(const Layout& layout, NodeId source) {
  return static_cast<std::size_t>(layout.topic(layout.topic_of(source)).writers);
}

std::size_t all_senders(const Layout& layout, const std::vector<NodeId>& inputs) {
  std::size_t senders = control_senders(layout, inputs);
  for (const NodeId source : inputs) senders += writers(layout, source);
  return senders;
}

}  // namespace

Task::Task(TaskId id, const Surroundings& surroundings)
    : id_(id),
      observer_(surroundings.observer),
      inputs_(surroundings.layout.inputs(id)),
      next_advance_(committed_.value("advance:next")),
      advances_(all_senders(surroundings.layout, inputs_), committed_) {
  build_operators(surroundings);
  if (committed_.size() > CommittedValues::capacity) {
    throw TopologyError(fmt::format(
        "sub-topology {} has to commit {} stream times, and the metadata of an offset holds {}.\n"
        "Each windowed aggregation takes two and each suppress one; move some behind a "
        "repartition.",
        id.subtopology, committed_.size(), CommittedValues::capacity));
  }
}

void Task::build_operators(const Surroundings& surroundings) {
  const Layout& layout = surroundings.layout;
  std::map<NodeId, Operator*> built;
  for (const NodeId node : layout.subtopology(id_).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    for (const StoreId store : spec.stores) {
      stores_.push_back(
          make_store({id_, store, layout.graph().stores[store], *surroundings.database, committed_,
                      surroundings.cache_budget, observer_}));
    }
    StateStore* store = spec.stores.empty() ? nullptr : stores_.back().get();
    operators_.push_back(
        spec.make({id_, node, spec, layout, store, committed_, surroundings.outbox, observer_}));
    built[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) built.at(parent)->add_child(*operators_.back());
  }

  std::size_t sender = control_senders(layout, inputs_);
  for (const NodeId source : inputs_) {
    input_states_.push_back({.source = static_cast<Source*>(built.at(source)),
                             .repartition = layout.graph().nodes[source].repartition,
                             .first_sender = sender});
    sender += writers(layout, source);
  }
}

void Task::load(std::span<const OffsetMetadata> metadata) {
  committed_.load(metadata);
  for (std::size_t input = 0; input < metadata.size(); ++input) {
    input_states_[input].partition_time = metadata[input].partition_time;
  }
}

void Task::start() {
  for (const auto& store : stores_) store->start();
}

void Task::consume(std::size_t input, const RecordView& record) {
  Input& state = input_states_[input];
  observer_.consumed(id_, inputs_[input], record.offset);
  if (const auto marker = state.repartition ? AdvanceMarker::from(record) : std::nullopt) {
    advance(state.first_sender + static_cast<std::size_t>(marker->writer), marker->time);
    return;
  }
  state.partition_time = std::max(state.partition_time, record.timestamp);
  state.source->consume(record);
}

void Task::request_advance(Timestamp time) {
  observer_.advance_requested(id_, time);
  advance(0, time);
}

void Task::advance(std::size_t sender, Timestamp time) {
  const std::optional<Timestamp> reached = advances_.reach(sender, time);
  if (!reached) return;
  for (Input& input : input_states_)
    input.partition_time = std::max(input.partition_time, *reached);
  for (const auto& node : operators_) node->advance(*reached);
}

// In the order of the graph, since one cache's flush writes to the caches behind it.
void Task::flush_caches() {
  observer_.caches_flushed(id_);
  for (const auto& store : stores_) store->flush_cache();
}

void Task::shrink_caches() {
  for (const auto& store : stores_) store->shrink_cache();
}

void Task::prepare_commit() {
  flush_caches();
  for (const auto& store : stores_) store->prepare_commit();
}

OffsetMetadata Task::metadata(std::size_t input) const {
  return {input_states_[input].partition_time, committed_.save()};
}

std::size_t Task::uncommitted_bytes() const {
  std::size_t bytes = 0;
  for (const auto& store : stores_) bytes += store->uncommitted_bytes();
  return bytes;
}

}  // namespace weir
