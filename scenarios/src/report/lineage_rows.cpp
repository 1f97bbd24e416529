// Follows records into the rows of stores, and out again with those.

#include "base/time.hpp"
#include "report/tracer.hpp"

namespace weir::report {

using detail::WindowKind;

void Tracer::note_row(StoreId id, Index row) {
  const StoreSpec& store = graph_.stores[id];
  if (store.kind == StoreKind::unmatched) {
    note_unmatched(id, row);
    return;
  }
  const std::optional<NodeId> node = writer_of(id);
  const Index index = node ? find_or_none(current_->arrived, *node) : none;
  if (!node || index == none) return;
  const bool holds = store.kind == StoreKind::suppress_buffer || waits_for_close(*node);
  Handling handling{.kind = holds ? Handling::Kind::held : Handling::Kind::stored, .detail = row};
  const auto& [key, value] = journal_.rows[static_cast<std::size_t>(row)];
  const bool sessions = store.windows && store.windows->kind() == WindowKind::session;
  if (sessions && !value) {
    set_aside(id, key);
    handling.kind = Handling::Kind::stored;
  }
  if ((sessions && !value) ||
      (!holds && (!is_table(*node) || graph_.nodes[*node].children.empty()))) {
    note(*node, handling);
    return;
  }

  Pending& pending = current_->pending[{id, key}];
  current_->turns.erase(pending.turn);
  const Event& arrival = *hop(index).event;
  pending.turn = {id, arrival.place, arrival.offset, row, key};
  if (holds && store.windows) {
    const Window window = detail::split_windowed_key(key, store.windows->key_size()).second;
    handling.until = closing_time(*store.windows, window.end);
    pending.turn = {id, window.end, window.start, 0, key};
  } else if (holds) {
    handling.until = pending.waiters.empty() ? after(arrival.number, store.holds_for)
                                             : handling_of(pending.waiters.front()).until;
  }
  current_->turns.insert(pending.turn);
  pending.row = row;
  if (sessions) take_over(id, key, handling, pending);
  pending.waiters.emplace_back(index, hop(index).handlings.size());
  note(*node, handling);
}

void Tracer::set_aside(StoreId id, const Bytes& key) {
  auto old = current_->pending.extract({id, key});
  if (!old) return;
  current_->turns.erase(old.mapped().turn);
  const auto [inner, window] = detail::split_windowed_key(key, variable_size);
  current_->merging.insert({{id, Bytes(inner)}, {window, std::move(old.mapped())}});
}

// The records of the sessions that were merged into this one now wait for its row.
void Tracer::take_over(StoreId id, const Bytes& key, const Handling& handling, Pending& pending) {
  const auto [inner, window] = detail::split_windowed_key(key, variable_size);
  for (auto [old, end] = current_->merging.equal_range({id, Bytes(inner)}); old != end;) {
    const auto& [part, its] = old->second;
    if (part.start < window.start || part.end > window.end) {
      ++old;
      continue;
    }
    for (const auto& waiter : its.waiters) {
      if (handling.kind == Handling::Kind::held) handling_of(waiter) = handling;
      pending.waiters.push_back(waiter);
    }
    old = current_->merging.erase(old);
  }
}

// A record of a left or outer join waits there until a partner comes, or none can.
void Tracer::note_unmatched(StoreId id, Index row) {
  const auto& [key, value] = journal_.rows[static_cast<std::size_t>(row)];
  const NodeId node = current_->joining;
  const Index index = find_or_none(current_->arrived, node);
  if (value && index != none) {
    current_->pending[{id, key}].waiters.emplace_back(index, hop(index).handlings.size());
    note(node, {.kind = Handling::Kind::held});
  } else if (previous_->kind != Event::Kind::matched) {
    depart(node, id, key);
  } else if (auto found = current_->pending.extract({id, key})) {
    for (const auto& waiter : found.mapped().waiters) handling_of(waiter).onward = index;
  }
}

void Tracer::note_release(StoreId id, Index row) {
  const std::optional<NodeId> node = writer_of(id);
  if (!node) return;
  const Bytes& key = journal_.rows[static_cast<std::size_t>(row)].key;
  const Index departure = depart(*node, id, key);
  hop(departure).row = row;
  hop(departure).key = {&key, *node};
  const auto earlier = committed_->pending.find({id, key});
  if (current_ == committed_ || earlier == committed_->pending.end()) return;
  for (const auto& waiter : earlier->second.waiters) {
    Handling handling = handling_of(waiter);
    handling.kind = Handling::Kind::released_in_vain;
    handling.onward = departure;
    hop(waiter.first).handlings.push_back(handling);
  }
}

Index Tracer::depart(NodeId node, StoreId id, const Bytes& key) {
  const Index index = add({.node = node, .departure = true, .clock = time_of(node)});
  current_->sending[node] = index;
  const auto found = current_->pending.extract({id, key});
  if (!found) return index;
  current_->turns.erase(found.mapped().turn);
  const Index row = hop(index).row = found.mapped().row;
  // What has no row is one record of a join.
  hop(index).key = row == none ? hop(found.mapped().waiters.front().first).key
                               : KeyBytes{&journal_.rows[static_cast<std::size_t>(row)].key, node};
  Timestamp latest = no_timestamp;
  for (const auto& waiter : found.mapped().waiters) {
    handling_of(waiter).onward = index;
    const Hop& from = hop(waiter.first);
    // An aggregate has the latest of its records' timestamps, and any other row its last one's.
    if (from.event->number <= latest && aggregates(node)) continue;
    latest = from.event->number;
    hop(index).record = from.record;
  }
  return index;
}

}  // namespace weir::report
