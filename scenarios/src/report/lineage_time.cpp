// Follows each node's stream time, and what that releases from a join's buffer.
#include <algorithm>

#include "base/time.hpp"
#include "report/tracer.hpp"

namespace weir::report {

void Tracer::reached(NodeId node) {
  const Index index = find_or_none(current_->arrived, node);
  const StoreSpec* store = store_of(graph_, node);
  if (index == none || store == nullptr) return;
  const Timestamp timestamp = hop(index).event->number;
  if (store->kind == StoreKind::join_buffer) {
    const Timestamp until = after(timestamp, store->holds_for);
    if (until >= time_of(node).time) {
      note(node, {.kind = Handling::Kind::held, .until = until});
      current_->buffered[node].emplace(until, index);
    }
  }
  if (store->kind == StoreKind::versioned) unbuffer_before_update(node, timestamp);
  note_timestamp(node, {timestamp, hop(index).record});
}

// A join lets a record go early when the table is about to forget the version that it needs.
void Tracer::unbuffer_before_update(NodeId table, Timestamp timestamp) {
  const Timestamp first_kept = timestamp - store_of(graph_, table)->history.count();
  for (const auto& [join, buffer] : current_->buffered) {
    if (graph_.tables_behind(graph_.nodes[join].looks_up.front()).front() != table) continue;
    while (!buffer.empty() && hop(buffer.begin()->second).event->number < first_kept)
      unbuffer_first(join);
  }
}

void Tracer::note_timestamp(NodeId node, StreamTime record) {
  StreamTime& largest = current_->clocks[clock_of(graph_, node)].largest;
  if (record.time > largest.time) largest = record;
  follow_largest(node);
}

void Tracer::raise_limit(NodeId node, Timestamp limit) {
  current_->clocks[node].limit = limit;
  if (clock_of(graph_, node) == node) {
    follow_largest(node);
    return;
  }
  // A side of a stream-stream join shares its limit with the store that it looks in.
  raise_limit(graph_.nodes[node].looks_up.front(), limit);
}

void Tracer::follow_largest(NodeId node) {
  const NodeTime& clock = current_->clocks[clock_of(graph_, node)];
  move_time(node, {std::min(clock.largest.time, clock.limit), clock.largest.mover,
                   clock.limit < clock.largest.time});
}

void Tracer::move_time(NodeId node, StreamTime to) {
  node = clock_of(graph_, node);
  StreamTime& clock = current_->clocks[node].now;
  if (to.time > clock.time) {
    clock = to;
    if (current_ == committed_) {
      const bool by_record = to.mover != StreamTime::advance &&
                             event_->what().kind != journal::TaskEvent::Kind::limit_reached;
      const Index arrived = by_record ? to.mover : event_->offset;
      lineage_.clocks[{event_->what().task, node}].emplace_back(arrived, to);
    }
  }
  const auto buffer = current_->buffered.find(node);
  if (buffer == current_->buffered.end()) return;
  while (!buffer->second.empty() && buffer->second.begin()->first <= clock.time)
    unbuffer_first(node);
}

void Tracer::unbuffer_first(NodeId node) {
  auto& buffer = current_->buffered[node];
  const Index index = buffer.extract(buffer.begin()).mapped();
  const Index departure = add({.node = node,
                               .departure = true,
                               .record = hop(index).record,
                               .clock = time_of(node),
                               .key = hop(index).key,
                               .timestamp = hop(index).timestamp});
  Hop& held = hop(index);
  held.handlings.front().onward = departure;
  current_->unbuffered[{node, held.event->place, held.event->offset}] = departure;
}

}  // namespace weir::report
