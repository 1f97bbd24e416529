#include "report/lineage.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "support/time.hpp"

namespace weir::cli {
namespace {

using Event = Chronicle::Event;
using detail::WindowKind;

// A row that has not left its store since some records changed it.
struct Pending {
  // Its store; then its window's end and start, or else its last writer's origin and a sequence
  // number; then its key. Rows leave in this order.
  using Turn = std::tuple<StoreId, std::int64_t, std::int64_t, Index, Bytes>;

  // Each is a hop and one of its deeds.
  std::vector<std::pair<Index, std::size_t>> waiters;
  Index row = none;
  Turn turn;
};

// A node's stream time follows the largest timestamp, as far as its limit allows.
struct NodeTime {
  StreamTime now;
  StreamTime largest;
  Timestamp limit = never;
};

// What is known of one task. Work that is not committed has one of its own, which goes with it.
struct Desk {
  std::map<NodeId, NodeTime> clocks;
  // By node: its latest record, and the hop that its children get theirs from.
  std::map<NodeId, Index> arrived;
  std::map<NodeId, Index> sending;
  std::map<std::pair<StoreId, Bytes>, Pending> pending;
  std::set<Pending::Turn> turns;
  // Sessions that were deleted to become part of a longer one.
  std::multimap<std::pair<StoreId, Bytes>, std::pair<Window, Pending>> merging;
  // In a stream-table join's buffer, by due time; and let go, by origin.
  std::map<NodeId, std::multimap<Timestamp, Index>> buffered;
  std::map<std::tuple<NodeId, std::int32_t, Offset>, Index> unbuffered;
  // The node that has just said that a row leaves, and the join that is at work.
  std::optional<NodeId> leaving;
  NodeId joining = 0;
  // A join with a buffer has found a row, and the record that leaves next is the one it is for.
  bool found_row = false;
};

Index find_or_none(const std::map<NodeId, Index>& hops, NodeId node) {
  const auto found = hops.find(node);
  return found == hops.end() ? none : found->second;
}

bool same_origin(const Event& a, const Event& b) {
  return a.place == b.place && a.offset == b.offset;
}

class Tracer {
 public:
  explicit Tracer(const Chronicle& chronicle)
      : cluster_(chronicle.cluster()),
        journal_(cluster_.journal()),
        graph_(cluster_.layout().graph()) {
    for (Index index = 0; const sim::Journal::Input& input : journal_.inputs)
      roots_[{input.log, input.offset}] = index++;
    for (const Event& event : chronicle.events) {
      take(event);
      previous_ = &event;
    }
  }

  Lineage result() && { return std::move(lineage_); }

 private:
  void take(const Event& event) {
    event_ = &event;
    const TaskId task = event.what().task;
    committed_ = &desks_[{0, task}];
    desk_ = committed_;
    if (event.fate() != Fate::committed) {
      const auto [own, fresh] = desks_.try_emplace({event.attempt->tag, task});
      desk_ = &own->second;
      if (fresh) desk_->clocks = committed_->clocks;
    }
    if (event.kind == Event::Kind::happened) happened(event.what());
    if (event.kind == Event::Kind::visited) visited();
    if (event.kind == Event::Kind::written) written();
    if (event.kind != Event::Kind::matched) return;
    if (has_join_buffer(event.node) && !graph_.nodes[event.node].children.empty()) {
      desk_->found_row = true;
      return;
    }
    desk_->sending[event.node] = find_or_none(desk_->arrived, event.node);
    note(event.node, {.kind = Deed::Kind::matched});
  }

  void happened(const sim::Happening& what) {
    using enum sim::Happening::Kind;
    if (what.kind == record_reached &&
        (what.has_key || graph_.nodes[what.subject].kind == NodeKind::suppress))
      reached(what.subject);
    if (what.kind == record_left) desk_->leaving = what.subject;
    if (what.kind == time_reached) {
      desk_->joining = what.subject;
      move_time(what.subject, {what.number, StreamTime::advance});
    }
    if (what.kind == limit_reached) {
      desk_->joining = what.subject;
      raise_limit(what.subject, what.number);
    }
    if (what.kind == global_read) note_global_lookup(what.number);
    if (what.kind == dropped) note_drop(what);
    if (what.kind == stored) note_row(what.subject, what.number);
    if (what.kind == released) note_release(what.subject, what.number);
    if (what.kind == stored || what.kind == released) rows_ = what.number + 1;
  }

  void visited() {
    const NodeId node = event_->node;
    const Index parent = graph_.nodes[node].kind == NodeKind::source ? none : parent_of(node);
    const Index index = add({.node = node,
                             .record = parent == none ? none : hop(parent).record,
                             .timestamp = event_->number});
    desk_->arrived[node] = desk_->sending[node] = index;
    if (parent != none) adopt(parent, index);
    if (parent != none && !graph_.nodes[hop(parent).node].changes_key)
      hop(index).key = hop(parent).key;
    if (graph_.nodes[node].kind == NodeKind::source) {
      const sim::Happening& read = event_->what();
      const sim::Partition* log = partition(node, read.task.partition);
      if (read.entry != nullptr)
        log = &cluster_.broker().topics.holder_of(log->name(), event_->offset, *read.entry);
      const Lineage::Place place{log, event_->offset};
      lineage_.reads.emplace(place, index);
      if (const std::optional<Bytes>& key = log->at(event_->offset).record.key)
        hop(index).key = {&*key, node};
      if (const auto root = roots_.find(place); root != roots_.end())
        hop(index).record = root->second;
    }
    if (clock_of(graph_, node) == node) return;
    desk_->joining = node;
    note_timestamp(node, {event_->number, hop(index).record});
    hop(index).clock = time_of(node);
  }

  // Forwarding is depth-first, so a record comes from the parent that was at work last.
  Index parent_of(NodeId node) {
    const NodeSpec& spec = graph_.nodes[node];
    const std::optional<NodeId> leaving = std::exchange(desk_->leaving, std::nullopt);
    if (spec.takes_late) return find_or_none(desk_->arrived, spec.parents.front());
    if (leaving && std::ranges::count(spec.parents, *leaving) > 0) {
      send_from(*leaving);
      if (clock_of(graph_, *leaving) == *leaving) return find_or_none(desk_->sending, *leaving);
    }
    Index parent = none;
    for (const NodeId each : spec.parents)
      parent = std::max(parent, find_or_none(desk_->sending, each));
    // Anything else is from a processor's timer.
    const bool fits =
        parent != none && (hop(parent).departure || same_origin(*hop(parent).event, *event_));
    return fits ? parent : none;
  }

  // Works out which row or buffered record it is that leaves the node.
  void send_from(NodeId node) {
    const StoreSpec* store = store_of(graph_, node);
    if (store == nullptr) return;
    if (store->kind == StoreKind::join_buffer) {
      // The table can have a record let go before its time.
      const auto& held = desk_->buffered[node];
      if (!held.empty() && same_origin(*hop(held.begin()->second).event, *event_) &&
          !desk_->unbuffered.contains({node, event_->place, event_->offset}))
        unbuffer_first(node);
      const auto found = desk_->unbuffered.extract({node, event_->place, event_->offset});
      const Index last = find_or_none(desk_->arrived, node);
      const bool direct = last != none && same_origin(*hop(last).event, *event_);
      desk_->sending[node] = direct ? last : none;
      if (found) desk_->sending[node] = found.mapped();
      if (std::exchange(desk_->found_row, false) && desk_->sending[node] != none)
        hop(desk_->sending[node]).deeds.push_back({.kind = Deed::Kind::matched});
      return;
    }
    if (!is_table(node)) return;
    const StoreId id = graph_.nodes[node].stores.front();
    const bool on_close = waits_for_close(node);
    const auto first = desk_->turns.lower_bound(
        {id, on_close ? no_timestamp : event_->place, on_close ? 0 : event_->offset, 0, {}});
    bool found = first != desk_->turns.end() && std::get<0>(*first) == id;
    if (found && on_close) {
      found = closing_time(store->time_windows(), std::get<1>(*first)) <= time_of(node).time;
    } else if (found) {
      found = std::get<1>(*first) == event_->place && std::get<2>(*first) == event_->offset;
    }
    if (found) {
      depart(node, id, Bytes(std::get<4>(*first)));
      return;
    }
    // The sessions that a record has merged are deleted and replaced in one go.
    const Index last = find_or_none(desk_->sending, node);
    if (on_close || last == none || !same_origin(*hop(last).event, *event_))
      desk_->sending[node] = none;
  }

  void reached(NodeId node) {
    const Index index = find_or_none(desk_->arrived, node);
    const StoreSpec* store = store_of(graph_, node);
    if (index == none || store == nullptr) return;
    const Timestamp timestamp = hop(index).event->number;
    if (store->kind == StoreKind::join_buffer) {
      const Timestamp until = after(timestamp, store->holds_for);
      if (until >= time_of(node).time) {
        note(node, {.kind = Deed::Kind::held, .until = until});
        desk_->buffered[node].emplace(until, index);
      }
    }
    if (store->kind == StoreKind::versioned) unbuffer_before_update(node, timestamp);
    note_timestamp(node, {timestamp, hop(index).record});
  }

  // A join lets a record go early when the table is about to forget the version that it needs.
  void unbuffer_before_update(NodeId table, Timestamp timestamp) {
    const Timestamp first_kept = timestamp - store_of(graph_, table)->history.count();
    for (const auto& [join, buffer] : desk_->buffered) {
      if (graph_.tables_behind(graph_.nodes[join].looks_up.front()).front() != table) continue;
      while (!buffer.empty() && hop(buffer.begin()->second).event->number < first_kept)
        unbuffer_first(join);
    }
  }

  void note_timestamp(NodeId node, StreamTime record) {
    StreamTime& largest = desk_->clocks[clock_of(graph_, node)].largest;
    if (record.time > largest.time) largest = record;
    follow_largest(node);
  }

  void raise_limit(NodeId node, Timestamp limit) {
    desk_->clocks[node].limit = limit;
    if (clock_of(graph_, node) == node) {
      follow_largest(node);
      return;
    }
    // A side of a stream-stream join shares its limit with the store that it looks in.
    raise_limit(graph_.nodes[node].looks_up.front(), limit);
  }

  void follow_largest(NodeId node) {
    const NodeTime& clock = desk_->clocks[clock_of(graph_, node)];
    move_time(node, {std::min(clock.largest.time, clock.limit), clock.largest.mover,
                     clock.limit < clock.largest.time});
  }

  void move_time(NodeId node, StreamTime to) {
    node = clock_of(graph_, node);
    StreamTime& clock = desk_->clocks[node].now;
    if (to.time > clock.time) {
      clock = to;
      if (desk_ == committed_) {
        const bool by_record = to.mover != StreamTime::advance &&
                               event_->what().kind != sim::Happening::Kind::limit_reached;
        const Index arrived = by_record ? to.mover : event_->offset;
        lineage_.clocks[{event_->what().task, node}].emplace_back(arrived, to);
      }
    }
    const auto buffer = desk_->buffered.find(node);
    if (buffer == desk_->buffered.end()) return;
    while (!buffer->second.empty() && buffer->second.begin()->first <= clock.time)
      unbuffer_first(node);
  }

  void unbuffer_first(NodeId node) {
    auto& buffer = desk_->buffered[node];
    const Index index = buffer.extract(buffer.begin()).mapped();
    const Index departure = add({.node = node,
                                 .departure = true,
                                 .record = hop(index).record,
                                 .clock = time_of(node),
                                 .key = hop(index).key,
                                 .timestamp = hop(index).timestamp});
    Hop& held = hop(index);
    held.deeds.front().onward = departure;
    desk_->unbuffered[{node, held.event->place, held.event->offset}] = departure;
  }

  // Processors read global stores too. A join does so before it passes anything on.
  void note_global_lookup(Index page) {
    if (lineage_.hops.empty() || previous_ != lineage_.hops.back().event) return;
    lineage_.hops.back().page = page;
    lineage_.hops.back().updates_before = event_->offset;
  }

  void note_drop(const sim::Happening& what) {
    desk_->found_row = false;
    Deed deed{.kind = Deed::Kind::dropped, .reason = what.reason, .clock = {what.number}};
    if (const StreamTime& clock = time_of(what.subject); clock.time == what.number)
      deed.clock = clock;
    if (previous_->kind == Event::Kind::failed) deed.detail = previous_->number;
    const Index index = find_or_none(desk_->arrived, what.subject);
    // A timer that fails has no record in hand.
    if (index == none || hop(index).event->moment != event_->moment) return;
    // A join's buffer takes no record that is dropped on arrival.
    if (auto buffer = desk_->buffered.find(what.subject);
        buffer != desk_->buffered.end() && what.reason == DropReason::null_value) {
      std::erase_if(buffer->second, [&](const auto& entry) { return entry.second == index; });
      hop(index).deeds.clear();
    }
    hop(index).deeds.push_back(deed);
  }

  void note_row(StoreId id, Index row) {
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

  void set_aside(StoreId id, const Bytes& key) {
    auto old = desk_->pending.extract({id, key});
    if (!old) return;
    desk_->turns.erase(old.mapped().turn);
    const auto [inner, window] = detail::split_windowed_key(key, variable_size);
    desk_->merging.insert({{id, Bytes(inner)}, {window, std::move(old.mapped())}});
  }

  // The records of the sessions that this one contains now share its lot.
  void take_over(StoreId id, const Bytes& key, const Deed& deed, Pending& pending) {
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
  void note_unmatched(StoreId id, Index row) {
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

  void note_release(StoreId id, Index row) {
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

  Index depart(NodeId node, StoreId id, const Bytes& key) {
    const Index index = add({.node = node, .departure = true, .clock = time_of(node)});
    desk_->sending[node] = index;
    const auto found = desk_->pending.extract({id, key});
    if (!found) return index;
    desk_->turns.erase(found.mapped().turn);
    const Index row = hop(index).row = found.mapped().row;
    // What has no row is one record of a join.
    hop(index).key = row == none
                         ? hop(found.mapped().waiters.front().first).key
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

  // An attempt's records land in a partition in the order that they were sent in.
  void written() {
    const sim::Partition* log = partition(event_->node, event_->place);
    const auto [found, fresh] = landed_.try_emplace(log);
    for (Offset offset = 0; fresh && offset < log->high_watermark(); ++offset) {
      const sim::LogEntry& entry = log->at(offset);
      if (!entry.marker && entry.tag != 0)
        found->second.insert({{entry.tag, fingerprint(entry.record.view())}, offset});
    }
    Deed deed{.kind = Deed::Kind::wrote, .partition = event_->place};
    const std::pair wanted(event_->attempt->tag, event_->number);
    const auto entry = found->second.lower_bound(wanted);
    if (entry != found->second.end() && entry->first == wanted) {
      deed.detail = found->second.extract(entry).mapped();
      roots_[{log, deed.detail}] = hop(desk_->arrived.at(event_->node)).record;
    }
    note(event_->node, deed);
  }

  const StreamTime& time_of(NodeId node) { return desk_->clocks[clock_of(graph_, node)].now; }
  bool has_join_buffer(NodeId node) const {
    const StoreSpec* store = store_of(graph_, node);
    return store != nullptr && store->kind == StoreKind::join_buffer;
  }
  bool aggregates(NodeId node) const {
    const NodeKind kind = graph_.nodes[node].kind;
    return kind == NodeKind::aggregate || kind == NodeKind::window_aggregate;
  }
  bool is_table(NodeId node) const {
    return aggregates(node) || graph_.nodes[node].kind == NodeKind::table;
  }
  bool waits_for_close(NodeId node) const {
    return graph_.nodes[node].kind == NodeKind::window_aggregate &&
           store_of(graph_, node)->time_windows().emit() == EmitStrategy::on_close;
  }
  std::optional<NodeId> writer_of(StoreId id) const {
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (store_of(graph_, node) == &graph_.stores[id]) return node;
    }
    return std::nullopt;
  }
  const sim::Partition* partition(NodeId node, std::int32_t number) const {
    return &cluster_.broker().topics.at({cluster_.layout().topic_name_of(node), number});
  }

  Hop& hop(Index index) { return lineage_.hops[static_cast<std::size_t>(index)]; }
  Deed& deed_of(std::pair<Index, std::size_t> waiter) {
    return hop(waiter.first).deeds[waiter.second];
  }
  Index add(Hop added) {
    added.event = event_;
    added.index = std::ssize(lineage_.hops);
    added.updates_before = rows_;
    lineage_.hops.push_back(std::move(added));
    return std::ssize(lineage_.hops) - 1;
  }
  void adopt(Index parent, Index child) {
    const Index last = std::exchange(hop(parent).last_child, child);
    (last == none ? hop(parent).first_child : hop(last).next_sibling) = child;
  }
  void note(NodeId node, const Deed& deed) {
    const Index index = find_or_none(desk_->arrived, node);
    if (index != none) hop(index).deeds.push_back(deed);
  }

  const sim::Cluster& cluster_;
  const sim::Journal& journal_;
  const Graph& graph_;
  Lineage lineage_;
  // The input record that each record of the log stems from.
  std::map<Lineage::Place, Index> roots_;
  std::map<const sim::Partition*, std::multimap<std::pair<sim::WriteTag, std::int64_t>, Offset>>
      landed_;
  // The tag is 0 for committed work.
  std::map<std::pair<sim::WriteTag, TaskId>, Desk> desks_;
  Desk* desk_ = nullptr;
  Desk* committed_ = nullptr;
  Index rows_ = 0;
  const Event* event_ = nullptr;
  const Event* previous_ = nullptr;
};

}  // namespace

NodeId clock_of(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  if (!spec.finds_partners || spec.looks_up.empty() || spec.children.empty()) return node;
  const StoreSpec* other = store_of(graph, spec.looks_up.front());
  const bool of_streams =
      other != nullptr && other->windows && other->windows->kind() == WindowKind::join;
  return of_streams ? spec.children.front() : node;
}

bool is_lookup_join(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  if (!spec.finds_partners || spec.carries_changes || clock_of(graph, node) != node) return false;
  // The two sides of a join of tables meet in the table that they give.
  return std::ranges::none_of(spec.children, [&](NodeId child) {
    return graph.nodes[child].kind == NodeKind::table && graph.nodes[child].parents.size() == 2;
  });
}

const StoreSpec* store_of(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  if (spec.stores.empty() || spec.kind == NodeKind::processor) return nullptr;
  return &graph.stores[spec.stores.front()];
}

Timestamp closing_time(const TimeWindows& windows, Timestamp end) {
  const Timestamp graced = after(end, windows.grace());
  if (windows.kind() == WindowKind::aligned) return graced;
  const Duration gap = windows.kind() == WindowKind::session ? windows.size() : Duration(0);
  return after(after(graced, gap), Duration(1));
}

Lineage trace_lineage(const Chronicle& chronicle) { return Tracer(chronicle).result(); }

}  // namespace weir::cli
