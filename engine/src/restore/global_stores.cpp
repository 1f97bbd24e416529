#include "restore/global_stores.hpp"

#include <algorithm>

#include "restore/task_disk.hpp"
#include "shared/actor.hpp"

namespace weir::restore {

namespace {

// A worker recovers from CorruptStorage by reopening its own tasks, which would not help here.
template <class Read>
auto read_global(const Read& read) {
  try {
    return read();
  } catch (const CorruptStorage& error) {
    throw StorageError(std::string(error.what()) +
                       ". The global stores are rebuilt at the next start.");
  }
}

}  // namespace

GlobalStores::GlobalStores(const Layout& layout, const Ports& ports, const std::string& client_name,
                           const config::Settings& settings,
                           const shared::StoreRegistry& store_registry)
    : ports_(ports) {
  for (std::int32_t index = 0; index < std::ssize(layout.graph().subtopologies); ++index) {
    if (!layout.subtopology({.subtopology = index}).global) continue;
    if (!consumer_) consumer_ = ports.log.make_consumer(client_name + "-global");
    stores_.push_back(std::make_unique<GlobalStore>(index, layout, ports, *consumer_, settings,
                                                    store_registry.at({index, 0})));
  }
}

// The stores take turns, so that a step makes at most one write.
Progress GlobalStores::step() {
  if (!database_ && !stores_.empty()) {
    database_ = open_or_remove("global", ports_);
    return Progress::worked;
  }
  Progress progress = Progress::idle;
  for (std::size_t tried = 0; tried < stores_.size() && progress != Progress::worked; ++tried)
    progress = std::max(progress, stores_[next_turn_++ % stores_.size()]->step(*database_));
  return progress;
}

void GlobalStores::follow(const TopicStates& topics) {
  for (const auto& store : stores_) store->follow(topics);
}

Timestamp GlobalStores::deadline() const {
  return shared::earliest_of(stores_, &GlobalStore::deadline);
}

bool GlobalStores::ready() const { return std::ranges::all_of(stores_, &GlobalStore::ready); }

Timestamp GlobalStores::retry_at() const {
  return shared::earliest_of(stores_, &GlobalStore::retry_at);
}

const GlobalStore& GlobalStores::find(StoreId store) const {
  return **std::ranges::find(stores_, store, &GlobalStore::id);
}

state::RowStore& GlobalStores::rows(StoreId store) const {
  const GlobalStore& found = find(store);
  if (!found.ready()) throw RetryableError("a global store is being rebuilt");
  found.make_room();
  return found.rows();
}

Timestamp ObservedOutside::wall_clock() {
  const Timestamp now = ports_.clock.wall();
  ports_.observer.clock_read(task_, now);
  return now;
}

std::optional<detail::StoredRow> ObservedOutside::global_row(StoreId store, BytesView key) {
  const auto locked = globals_.task_stores(store).lock();
  const std::optional<state::Row> row = read_global([&] { return globals_.rows(store).get(key); });
  if (!row) {
    ports_.observer.global_read(task_, store, key, {}, {});
    return std::nullopt;
  }
  detail::StoredRow found{.value = Bytes(row->value), .timestamp = row->timestamp};
  ports_.observer.global_read(task_, store, key, {&found, 1}, {});
  return found;
}

std::vector<detail::StoredRow> ObservedOutside::global_rows(StoreId store,
                                                            const detail::RowQuery& query,
                                                            detail::ScanCursor& cursor) {
  const auto locked = globals_.task_stores(store).lock();
  std::vector<detail::StoredRow> rows =
      read_global([&] { return globals_.rows(store).scan_snapshot(query, cursor); });
  // An observer that kept the snapshot would keep the scan open.
  ports_.observer.global_read(task_, store, query.from, rows, {cursor.position, cursor.done});
  return rows;
}

}  // namespace weir::restore
