#include "runtime/task.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operators/advance_marker.hpp"
#include "support/time.hpp"

namespace weir {

Task::Task(TaskId id, const Surroundings& surroundings)
    : id_(id),
      layout_(surroundings.layout),
      observer_(surroundings.observer),
      inputs_(surroundings.layout.inputs(id)),
      next_advance_(committed_.value("next-advance")),
      requested_("", 1, committed_),
      by_node_(surroundings.layout.graph().nodes.size()) {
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

  for (const NodeId node : layout.subtopology(id_).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    for (const StoreId store : spec.stores) {
      stores_.push_back(
          make_store({id_, store, layout.graph().stores[store], *surroundings.database, committed_,
                      surroundings.cache_budget, observer_}));
    }
    StateStore* store = spec.stores.empty() ? nullptr : stores_.back().get();
    operators_.push_back(spec.make(
        {id_, node, spec, layout, store, committed_, surroundings.outbox, observer_, by_node_}));
    by_node_[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) by_node_[parent]->add_child(*operators_.back());
  }

  for (const NodeId source : inputs_) {
    Input& input =
        input_states_.emplace_back(Input{.source = static_cast<Source*>(by_node_[source])});
    const NodeSpec& spec = layout.graph().nodes[source];
    if (!spec.repartition) continue;
    const auto writers = static_cast<std::size_t>(layout.topic(layout.topic_of(source)).writers);
    input.markers = std::make_unique<AdvanceTracker>(spec.topic, writers, committed_);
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
  for (const auto& node : operators_) node->start();
}

void Task::consume(std::size_t input, const RecordView& record) {
  Input& state = input_states_[input];
  observer_.consumed(id_, inputs_[input], record.offset);
  if (const auto marker = state.markers ? AdvanceMarker::from(record) : std::nullopt) {
    advance(*state.markers, static_cast<std::size_t>(marker->writer), marker->time);
    return;
  }
  state.partition_time = std::max(state.partition_time, record.timestamp);
  state.source->consume(record);
}

void Task::request_advance(Timestamp time) {
  observer_.advance_requested(id_, time);
  advance(requested_, 0, time);
}

void Task::advance(AdvanceTracker& tracker, std::size_t sender, Timestamp time) {
  const std::vector<Timestamp> before = advanced_times();
  if (!tracker.reach(sender, time)) return;
  const std::vector<Timestamp> reached = advanced_times();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    input_states_[i].partition_time =
        std::max(input_states_[i].partition_time, reached[inputs_[i]]);
  }
  for (const NodeId node : layout_.subtopology(id_).nodes) {
    if (reached[node] > before[node]) by_node_[node]->advance(reached[node]);
  }
}

// Node by node, not for the whole task: a sub-topology can read a repartition topic that it writes,
// and would then wait for its own markers.
std::vector<Timestamp> Task::advanced_times() const {
  std::vector<Timestamp> times(by_node_.size(), never);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    times[inputs_[i]] =
        (input_states_[i].markers ? *input_states_[i].markers : requested_).minimum();
  }
  for (const NodeId node : layout_.subtopology(id_).nodes) {
    for (const NodeId parent : layout_.graph().nodes[node].parents)
      times[node] = std::min(times[node], times[parent]);
  }
  return times;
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
