#include "report/lineage.hpp"

#include <algorithm>

#include "base/time.hpp"
#include "report/tracer.hpp"

namespace weir::report {
namespace {

using detail::WindowKind;

bool same_origin(const EventLog::Event& a, const EventLog::Event& b) {
  return a.place == b.place && a.offset == b.offset;
}

}  // namespace

Tracer::Tracer(const EventLog& event_log)
    : application_(event_log.application()),
      journal_(application_.journal()),
      graph_(application_.layout().graph()) {
  for (Index index = 0; const journal::Journal::Input& input : journal_.inputs)
    roots_[{input.log, input.offset}] = index++;
  for (const Event& event : event_log.events) {
    take(event);
    previous_ = &event;
  }
}

void Tracer::take(const Event& event) {
  event_ = &event;
  const TaskId task = event.what().task;
  committed_ = &task_traces_[{0, task}];
  current_ = committed_;
  if (event.fate() != Fate::committed) {
    const auto [own, fresh] = task_traces_.try_emplace({event.attempt->tag, task});
    current_ = &own->second;
    if (fresh) current_->clocks = committed_->clocks;
  }
  if (event.kind == Event::Kind::happened) happened(event.what());
  if (event.kind == Event::Kind::visited) visited();
  if (event.kind == Event::Kind::written) written();
  if (event.kind != Event::Kind::matched) return;
  if (has_join_buffer(event.node) && !graph_.nodes[event.node].children.empty()) {
    current_->found_row = true;
    return;
  }
  current_->sending[event.node] = find_or_none(current_->arrived, event.node);
  note(event.node, {.kind = Handling::Kind::matched});
}

void Tracer::happened(const journal::TaskEvent& what) {
  using enum journal::TaskEvent::Kind;
  if (what.kind == record_reached &&
      (what.has_key || graph_.nodes[what.subject].kind == NodeKind::suppress))
    reached(what.subject);
  if (what.kind == record_left) current_->leaving = what.subject;
  if (what.kind == time_reached) {
    current_->joining = what.subject;
    move_time(what.subject, {what.number, StreamTime::advance});
  }
  if (what.kind == limit_reached) {
    current_->joining = what.subject;
    raise_limit(what.subject, what.number);
  }
  if (what.kind == global_read) note_global_lookup(what.number);
  if (what.kind == dropped) note_drop(what);
  if (what.kind == stored) note_row(what.subject, what.number);
  if (what.kind == released) note_release(what.subject, what.number);
  if (what.kind == stored || what.kind == released) rows_ = what.number + 1;
}

void Tracer::visited() {
  const NodeId node = event_->node;
  const Index parent = graph_.nodes[node].kind == NodeKind::source ? none : parent_of(node);
  const Index index = add({.node = node,
                           .record = parent == none ? none : hop(parent).record,
                           .timestamp = event_->number});
  current_->arrived[node] = current_->sending[node] = index;
  if (parent != none) adopt(parent, index);
  if (parent != none && !graph_.nodes[hop(parent).node].changes_key)
    hop(index).key = hop(parent).key;
  if (graph_.nodes[node].kind == NodeKind::source) {
    const journal::TaskEvent& read = event_->what();
    const broker::Partition* log = partition(node, read.task.partition);
    if (read.entry != nullptr)
      log = &application_.brokers().topics.holder_of(log->name(), event_->offset, *read.entry);
    const Lineage::Place place{log, event_->offset};
    lineage_.reads.emplace(place, index);
    if (const std::optional<Bytes>& key = log->at(event_->offset).record.key)
      hop(index).key = {&*key, node};
    if (const auto root = roots_.find(place); root != roots_.end())
      hop(index).record = root->second;
  }
  if (clock_of(graph_, node) == node) return;
  current_->joining = node;
  note_timestamp(node, {event_->number, hop(index).record});
  hop(index).clock = time_of(node);
}

// Forwarding is depth-first, so a record comes from the parent that was at work last.
Index Tracer::parent_of(NodeId node) {
  const NodeSpec& spec = graph_.nodes[node];
  const std::optional<NodeId> leaving = std::exchange(current_->leaving, std::nullopt);
  if (spec.takes_late) return find_or_none(current_->arrived, spec.parents.front());
  if (leaving && std::ranges::count(spec.parents, *leaving) > 0) {
    send_from(*leaving);
    if (clock_of(graph_, *leaving) == *leaving) return find_or_none(current_->sending, *leaving);
  }
  Index parent = none;
  for (const NodeId each : spec.parents)
    parent = std::max(parent, find_or_none(current_->sending, each));
  // Anything else is from a processor's timer.
  const bool fits =
      parent != none && (hop(parent).departure || same_origin(*hop(parent).event, *event_));
  return fits ? parent : none;
}

// Works out which row or buffered record it is that leaves the node.
void Tracer::send_from(NodeId node) {
  const StoreSpec* store = store_of(graph_, node);
  if (store == nullptr) return;
  if (store->kind == StoreKind::join_buffer) {
    // The table can have a record let go before its time.
    const auto& held = current_->buffered[node];
    if (!held.empty() && same_origin(*hop(held.begin()->second).event, *event_) &&
        !current_->unbuffered.contains({node, event_->place, event_->offset}))
      unbuffer_first(node);
    const auto found = current_->unbuffered.extract({node, event_->place, event_->offset});
    const Index last = find_or_none(current_->arrived, node);
    const bool direct = last != none && same_origin(*hop(last).event, *event_);
    current_->sending[node] = direct ? last : none;
    if (found) current_->sending[node] = found.mapped();
    if (std::exchange(current_->found_row, false) && current_->sending[node] != none)
      hop(current_->sending[node]).handlings.push_back({.kind = Handling::Kind::matched});
    return;
  }
  if (!is_table(node)) return;
  const StoreId id = graph_.nodes[node].stores.front();
  const bool on_close = waits_for_close(node);
  const auto first = current_->turns.lower_bound(
      {id, on_close ? no_timestamp : event_->place, on_close ? 0 : event_->offset, 0, {}});
  bool found = first != current_->turns.end() && std::get<0>(*first) == id;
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
  const Index last = find_or_none(current_->sending, node);
  if (on_close || last == none || !same_origin(*hop(last).event, *event_))
    current_->sending[node] = none;
}

// Processors read global stores too. A join does so before it passes anything on.
void Tracer::note_global_lookup(Index page) {
  if (lineage_.hops.empty() || previous_ != lineage_.hops.back().event) return;
  lineage_.hops.back().page = page;
  lineage_.hops.back().updates_before = event_->offset;
}

void Tracer::note_drop(const journal::TaskEvent& what) {
  current_->found_row = false;
  Handling handling{.kind = Handling::Kind::dropped, .reason = what.reason, .clock = {what.number}};
  if (const StreamTime& clock = time_of(what.subject); clock.time == what.number)
    handling.clock = clock;
  if (previous_->kind == Event::Kind::failed) handling.detail = previous_->number;
  const Index index = find_or_none(current_->arrived, what.subject);
  // A timer that fails has no current record.
  if (index == none || hop(index).event->moment != event_->moment) return;
  // A join's buffer takes no record that is dropped on arrival.
  if (auto buffer = current_->buffered.find(what.subject);
      buffer != current_->buffered.end() && what.reason == DropReason::null_value) {
    std::erase_if(buffer->second, [&](const auto& entry) { return entry.second == index; });
    hop(index).handlings.clear();
  }
  hop(index).handlings.push_back(handling);
}

// An attempt's records land in a partition in the order that they were sent in.
void Tracer::written() {
  const broker::Partition* log = partition(event_->node, event_->place);
  const auto [found, fresh] = landed_.try_emplace(log);
  for (Offset offset = 0; fresh && offset < log->high_watermark(); ++offset) {
    const broker::LogEntry& entry = log->at(offset);
    const broker::WriteTag attempt = journal_.attempt_that_wrote(entry);
    if (!entry.marker && attempt != 0)
      found->second.insert({{attempt, fingerprint(entry.record.view())}, offset});
  }
  Handling handling{.kind = Handling::Kind::wrote, .partition = event_->place};
  const std::pair wanted(event_->attempt->tag, event_->number);
  const auto entry = found->second.lower_bound(wanted);
  if (entry != found->second.end() && entry->first == wanted) {
    handling.detail = found->second.extract(entry).mapped();
    roots_[{log, handling.detail}] = hop(current_->arrived.at(event_->node)).record;
  }
  note(event_->node, handling);
}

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

Timestamp closing_time(const WindowSpec& windows, Timestamp end) {
  const Timestamp graced = after(end, windows.grace());
  if (windows.kind() == WindowKind::aligned) return graced;
  const Duration gap = windows.kind() == WindowKind::session ? windows.size() : Duration(0);
  return after(after(graced, gap), Duration(1));
}

Lineage trace_lineage(const EventLog& event_log) { return Tracer(event_log).result(); }

}  // namespace weir::report
