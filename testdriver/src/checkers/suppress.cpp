#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "checkers/checkers.hpp"
#include "checkers/evidence/node_clock.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

// Follows one task's copy of a suppress node, with a clock and a buffer of its own.
class SuppressWatch {
 public:
  SuppressWatch(const Evidence& evidence, Findings& findings, const StoreSpec& store)
      : evidence_(evidence), findings_(findings), store_(store), time_(store) {}

  void see_committed(const journal::TaskEvent& event) {
    if (event.kind == Kind::record_left) {
      if (unsent_ == nullptr) fail("early", nullptr, "sent a result that it had not released");
      unsent_ = nullptr;
      return;
    }
    require_sent();
    time_.see(event);
    if (event.kind == Kind::record_reached) {
      time_.see_record(event.number);
    } else if (event.kind == Kind::stored) {
      const journal::Journal::Row& row = evidence_.journal.row_of(event);
      latest_[row.key] = &row;
    } else if (event.kind == Kind::released) {
      check_release(evidence_.journal.row_of(event));
    }
  }

  // Under at-least-once, a result stays out even if its attempt never commits.
  void see_delivered(const journal::Journal::Row& row) { released_.insert(row.key); }

  // `delayed` has the keys whose last update a suppress with a time limit still holds.
  void finish(const std::set<BytesView>& delayed) {
    require_sent();
    for (const auto& [key, row] : latest_) {
      if (closed(*row) && !released_.contains(key) && !delayed.contains(key))
        fail("missing", row, "never sent the result");
    }
  }

 private:
  void check_release(const journal::Journal::Row& row) {
    if (!closed(row)) fail("early", &row, "sent a result before the window had closed");
    const bool first = released_.insert(row.key).second;
    if (row.value) unsent_ = &row;
    // At-least-once may repeat a result, and may restore an update that was never committed.
    if (!evidence_.settings.exactly_once) return;
    // A session that has been sent can still be merged away, and that delete is swallowed.
    if (!first && row.value) fail("twice", &row, "sent a second result");
    const auto latest = latest_.find(row.key);
    if (latest == latest_.end() || latest->second->value != row.value) {
      fail("stale", &row, "sent something other than the last update");
    }
  }

  void require_sent() {
    if (unsent_ != nullptr) fail("missing", unsent_, "never sent the result");
    unsent_ = nullptr;
  }

  bool closed(const journal::Journal::Row& row) const {
    return window_is_closed(window_in(row.key, store_.time_windows()), store_.time_windows(),
                            time_.now());
  }

  void fail(std::string kind, const journal::Journal::Row* row, std::string_view what) {
    const std::string key =
        row == nullptr ? "" : " for " + evidence_.print(row->key, store_.key->format());
    findings_.fail(
        Property::suppress, std::move(kind),
        fmt::format("suppress with store '{}' {}{}: its stream time was {}, with {} ms of grace",
                    store_.name, what, key, time_.now(), store_.time_windows().grace().count()));
  }

  const Evidence& evidence_;
  Findings& findings_;
  const StoreSpec& store_;
  NodeClock time_;
  std::map<BytesView, const journal::Journal::Row*> latest_;
  std::set<BytesView> released_;
  // Taken out of the buffer, and not yet seen to leave the node.
  const journal::Journal::Row* unsent_ = nullptr;
};

// Those between a suppress buffer and its aggregation.
std::vector<StoreId> stores_upstream_of(const Graph& graph, StoreId buffer) {
  std::vector<StoreId> stores;
  const NodeSpec* node = &*std::ranges::find(graph.nodes, std::vector{buffer}, &NodeSpec::stores);
  for (node = &graph.nodes[node->parents.front()]; node->kind != NodeKind::window_aggregate;
       node = &graph.nodes[node->parents.front()])
    stores.insert(stores.end(), node->stores.begin(), node->stores.end());
  return stores;
}

}  // namespace

void check_suppress(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.layout.graph();
  std::map<std::pair<TaskId, StoreId>, SuppressWatch> watches;
  std::map<std::pair<TaskId, StoreId>, std::set<BytesView>> held_for_a_time;
  const auto awaits_windows = [&](StoreId store) {
    return graph.stores[store].kind == StoreKind::suppress_buffer && graph.stores[store].windows;
  };
  const auto watch_of = [&](TaskId task, StoreId store) -> SuppressWatch& {
    return watches.try_emplace({task, store}, evidence, findings, graph.stores[store])
        .first->second;
  };

  for_each_committed(
      evidence.journal, [&](const journal::Attempt&, const journal::TaskEvent& event) {
        const std::optional<StoreId> store = store_concerned(graph, event);
        if (store && awaits_windows(*store)) {
          watch_of(event.task, *store).see_committed(event);
        } else if (store && graph.stores[*store].kind == StoreKind::suppress_buffer) {
          std::set<BytesView>& held = held_for_a_time[{event.task, *store}];
          if (event.kind == Kind::stored) held.insert(evidence.journal.row_of(event).key);
          if (event.kind == Kind::released) held.erase(evidence.journal.row_of(event).key);
        }
      });
  for (const journal::Attempt& attempt : evidence.journal.attempts) {
    if (evidence.settings.exactly_once || !attempt.outputs.all_visible()) continue;
    for (const journal::TaskEvent& event : attempt.events) {
      if (event.kind != Kind::released || !awaits_windows(event.subject)) continue;
      watch_of(event.task, event.subject).see_delivered(evidence.journal.row_of(event));
    }
  }
  for (auto& [id, watch] : watches) {
    std::set<BytesView> delayed;
    for (const StoreId store : stores_upstream_of(graph, id.second)) {
      const std::set<BytesView>& held = held_for_a_time[{id.first, store}];
      delayed.insert(held.begin(), held.end());
    }
    watch.finish(delayed);
  }
}

}  // namespace weir::checkers
