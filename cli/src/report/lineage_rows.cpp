// Follows records into the rows of stores, and out again with those.
#include <algorithm>

#include "report/tracer.hpp"
#include "support/time.hpp"

namespace weir::cli {

using detail::WindowKind;

void Tracer::note_row(StoreId id, Index row) {
  const StoreSpec& store = graph_.stores[id];
  if (store.kind == StoreKind::unmatched) {
    note_unmatched(id, row);
    return;
  }
  const std::optional<NodeId> node = writer_of(id);
  const Index index = node ? find_or_none(desk_->arrived, *node) : none;
  if (!node || index == none) return;
  const bool holds = store.kind == StoreKind::suppress_buffer || waits_for_close(*node);
  Deed deed{.kind = holds ? Deed::Kind::held : Deed::Kind::stored, .detail = row};
  const auto& [key, value] = journal_.rows[static_cast<std::size_t>(row)];
  const bool sessions = store.windows && store.windows->kind() == WindowKind::session;
  if (sessions && !value) {
    set_aside(id, key);
    deed.kind = Deed::Kind::stored;
  }
  if ((sessions && !value) ||
      (!holds && (!is_table(*node) || graph_.nodes[*node].children.empty()))) {
    note(*node, deed);
    return;
  }

  Pending& pending = desk_->pending[{id, key}];
  desk_->turns.erase(pending.turn);
  const Event& arrival = *hop(index).event;
  pending.turn = {id, arrival.place, arrival.offset, row, key};
  if (holds && store.windows) {
    const Window window = detail::split_windowed_key(key, store.windows->key_size()).second;
    deed.until = closing_time(*store.windows, window.end);
    pending.turn = {id, window.end, window.start, 0, key};
  } else if (holds) {
    deed.until = pending.waiters.empty() ? after(arrival.number, store.holds_for)
                                         : deed_of(pending.waiters.front()).until;
  }
  desk_->turns.insert(pending.turn);
  pending.row = row;
  if (sessions) take_over(id, key, deed, pending);
  pending.waiters.emplace_back(index, hop(index).deeds.size());
  note(*node, deed);
}

void Tracer::set_aside(StoreId id, const Bytes& key) {
  auto old = desk_->pending.extract({id, key});
  if (!old) return;
  desk_->turns.erase(old.mapped().turn);
  const auto [inner, window] = detail::split_windowed_key(key, variable_size);
  desk_->merging.insert({{id, Bytes(inner)}, {window, std::move(old.mapped())}});
}

// The records of the sessions that this one contains now share its lot.
void Tracer::take_over(StoreId id, const Bytes& key, const Deed& deed, Pending& pending) {
  const auto [inner, window] = detail::split_windowed_key(key, variable_size);
  for (auto [old, end] = desk_->merging.equal_range({id, Bytes(inner)}); old != end;) {
    const auto& [part, its] = old->second;
    if (part.start < window.start || part.end > window.end) {
      ++old;
      continue;
    }
    for (const auto& waiter : its.waiters) {
      if (deed.kind == Deed::Kind::held) deed_of(waiter) = deed;
      pending.waiters.push_back(waiter);
    }
    old = desk_->merging.erase(old);
  }
}

// A record of a left or outer join waits there until a partner comes, or none can.
void Tracer::note_unmatched(StoreId id, Index row) {
  const auto& [key, value] = journal_.rows[static_cast<std::size_t>(row)];
  const NodeId node = desk_->joining;
  const Index index = find_or_none(desk_->arrived, node);
  if (value && index != none) {
    desk_->pending[{id, key}].waiters.emplace_back(index, hop(index).deeds.size());
    note(node, {.kind = Deed::Kind::held});
  } else if (previous_->kind != Event::Kind::matched) {
    depart(node, id, key);
  } else if (auto found = desk_->pending.extract({id, key})) {
    for (const auto& waiter : found.mapped().waiters) deed_of(waiter).onward = index;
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
  if (desk_ == committed_ || earlier == committed_->pending.end()) return;
  for (const auto& waiter : earlier->second.waiters) {
    Deed deed = deed_of(waiter);
    deed.kind = Deed::Kind::released_in_vain;
    deed.onward = departure;
    hop(waiter.first).deeds.push_back(deed);
  }
}

Index Tracer::depart(NodeId node, StoreId id, const Bytes& key) {
  const Index index = add({.node = node, .departure = true, .clock = time_of(node)});
  desk_->sending[node] = index;
  const auto found = desk_->pending.extract({id, key});
  if (!found) return index;
  desk_->turns.erase(found.mapped().turn);
  const Index row = hop(index).row = found.mapped().row;
  // What has no row is one record of a join.
  hop(index).key = row == none ? hop(found.mapped().waiters.front().first).key
                               : KeyBytes{&journal_.rows[static_cast<std::size_t>(row)].key, node};
  Timestamp latest = no_timestamp;
  for (const auto& waiter : found.mapped().waiters) {
    deed_of(waiter).onward = index;
    const Hop& from = hop(waiter.first);
    // An aggregate has the latest of its records' timestamps, and any other row its last one's.
    if (from.event->number <= latest && aggregates(node)) continue;
    latest = from.event->number;
    hop(index).record = from.record;
  }
  return index;
}

}  // namespace weir::cli
