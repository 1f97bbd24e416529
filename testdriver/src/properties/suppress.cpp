#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "properties/checkers.hpp"
#include "properties/node_clock.hpp"

namespace weir {
namespace {

using Kind = sim::Happening::Kind;

// Follows one task's copy of a suppress node, with a clock and a buffer of its own.
class SuppressWatch {
 public:
  SuppressWatch(const Evidence& evidence, Findings& findings, const StoreSpec& store)
      : evidence_(evidence), findings_(findings), store_(store), time_(store) {}

  void see_committed(const sim::Happening& happening) {
    if (happening.kind == Kind::record_left) {
      if (unsent_ == nullptr) fail("early", nullptr, "sent a result that it had not released");
      unsent_ = nullptr;
      return;
    }
    require_sent();
    time_.see(happening);
    if (happening.kind == Kind::record_reached) {
      time_.see_record(happening.number);
    } else if (happening.kind == Kind::stored) {
      const sim::Journal::Row& row = evidence_.journal.row_of(happening);
      latest_[row.key] = &row;
    } else if (happening.kind == Kind::released) {
      check_release(evidence_.journal.row_of(happening));
    }
  }

  // Under at-least-once, a result stays out even if its attempt never commits.
  void see_delivered(const sim::Journal::Row& row) { released_.insert(row.key); }

  // `delayed` has the keys whose last update a suppress with a time limit still holds.
  void finish(const std::set<BytesView>& delayed) {
    require_sent();
    for (const auto& [key, row] : latest_) {
      if (closed(*row) && !released_.contains(key) && !delayed.contains(key))
        fail("missing", row, "never sent the result");
    }
  }

 private:
  void check_release(const sim::Journal::Row& row) {
    if (!closed(row)) fail("early", &row, "sent a result before the window had closed");
    const bool first = released_.insert(row.key).second;
    if (row.value) unsent_ = &row;
    // At-least-once may repeat a result, and may restore an update that was never committed.
    if (!evidence_.exactly_once) return;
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

  bool closed(const sim::Journal::Row& row) const {
    return window_is_closed(window_in(row.key, store_.time_windows()), store_.time_windows(),
                            time_.now());
  }

  void fail(std::string kind, const sim::Journal::Row* row, std::string_view what) {
    const std::string key =
        row == nullptr ? "" : " for " + evidence_.print.key(row->key, store_.key->format());
    findings_.fail(
        {Property::suppress, std::move(kind),
         fmt::format("suppress with store '{}' {}{}: its stream time was {}, with {} ms of grace",
                     store_.name, what, key, time_.now(), store_.time_windows().grace().count())});
  }

  const Evidence& evidence_;
  Findings& findings_;
  const StoreSpec& store_;
  NodeClock time_;
  std::map<BytesView, const sim::Journal::Row*> latest_;
  std::set<BytesView> released_;
  // Taken out of the buffer, and not yet seen to leave the node.
  const sim::Journal::Row* unsent_ = nullptr;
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

  for_each_committed(evidence.journal, [&](const sim::Attempt&, const sim::Happening& happening) {
    const std::optional<StoreId> store = store_concerned(graph, happening);
    if (store && awaits_windows(*store)) {
      watch_of(happening.task, *store).see_committed(happening);
    } else if (store && graph.stores[*store].kind == StoreKind::suppress_buffer) {
      std::set<BytesView>& held = held_for_a_time[{happening.task, *store}];
      if (happening.kind == Kind::stored) held.insert(evidence.journal.row_of(happening).key);
      if (happening.kind == Kind::released) held.erase(evidence.journal.row_of(happening).key);
    }
  });
  for (const sim::Attempt& attempt : evidence.journal.attempts) {
    if (evidence.exactly_once || !attempt.outputs.all_visible()) continue;
    for (const sim::Happening& happening : attempt.happenings) {
      if (happening.kind != Kind::released || !awaits_windows(happening.subject)) continue;
      watch_of(happening.task, happening.subject).see_delivered(evidence.journal.row_of(happening));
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

}  // namespace weir
