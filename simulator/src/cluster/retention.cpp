#include "cluster/retention.hpp"

#include "state/committed_values.hpp"
#include "support/binary.hpp"

namespace weir::sim {
namespace {

Timestamp committed_time(const Broker& broker, const Layout& layout, TaskId task,
                         const StoreSpec& store) {
  const auto committed = broker.offsets.fetch(
      layout.application_id(), layout.input_partition(task, layout.inputs(task).front()));
  const auto metadata = OffsetMetadata::decode(committed ? committed->metadata : "");
  if (!metadata) return no_timestamp;
  CommittedValues values;
  values.load({&*metadata, 1});
  return values.clock("store:" + store.name);
}

// A session's end, or any other window's start.
Timestamp time_in(BytesView key, const TimeWindows& windows) {
  const std::size_t tail = windows.kind() == detail::WindowKind::session ? 16 : 12;
  const auto time = BinaryReader(key.substr(key.size() - tail)).get<Timestamp>();
  // A window that its aggregation keeps for itself has the complement of its time.
  return time < 0 ? ~time : time;
}

void cut_head(Partition& log, const TimeWindows& windows, Timestamp store_time) {
  Offset keep = log.start();
  for (; keep < log.last_stable_offset(); ++keep) {
    const LogEntry& entry = log.at(keep);
    if (!entry.committed() || entry.compacted || !entry.record.key) continue;
    if (store_time - time_in(*entry.record.key, windows) < windows.expires_after().count()) break;
  }
  log.delete_before(keep);
}

}  // namespace

void delete_expired(Broker& broker, const Layout& layout) {
  for (const TaskId task : layout.tasks()) {
    for (const StoreId id : layout.subtopology(task).stores) {
      const StoreSpec& store = layout.store(id);
      if (store.kind != StoreKind::window || !store.logged) continue;
      if (store.time_windows().expires_after() == Duration::max()) continue;
      const Timestamp time = committed_time(broker, layout, task, store);
      Partition* log = broker.topics.find(layout.changelog_partition(task, id));
      if (log != nullptr && time != no_timestamp) cut_head(*log, store.time_windows(), time);
    }
  }
}

}  // namespace weir::sim
