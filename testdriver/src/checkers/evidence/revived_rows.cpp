#include <algorithm>

#include "checkers/evidence/store_content.hpp"
#include "checkers/evidence/translated_journal.hpp"

namespace weir::checkers {
namespace {

const WindowSpec* windows_of(const Layout& layout, const std::string& store) {
  const std::optional<StoreId> id = layout.graph().store_named(store);
  if (!id || layout.store(*id).kind != StoreKind::window) return nullptr;
  return &layout.store(*id).time_windows();
}

// The time of the latest row that a record at `stream_time` could make.
Timestamp store_time_at(Timestamp stream_time, const WindowSpec& windows) {
  if (windows.kind() == detail::WindowKind::aligned)
    return stream_time - (stream_time % windows.advance().count());
  return stream_time - (windows.kind() == detail::WindowKind::sliding ? windows.size().count() : 0);
}

// How far advances have moved the store's time, under any release.
Timestamp advanced_to(const topologies::Application& application, const std::string& store,
                      std::int32_t partition) {
  Timestamp time = no_timestamp;
  for (const journal::Attempt& attempt : application.journal().attempts) {
    const Layout& layout = application.releases()[attempt.release].layout;
    const WindowSpec* windows = windows_of(layout, store);
    if (windows == nullptr) continue;
    const std::optional<StoreId> id = layout.graph().store_named(store);
    for (const journal::TaskEvent& each : attempt.events) {
      if (each.kind == journal::TaskEvent::Kind::time_reached && each.task.partition == partition &&
          std::ranges::count(layout.graph().nodes[each.subject].stores, id) > 0)
        time = std::max(time, store_time_at(each.number, *windows));
    }
  }
  return time;
}

}  // namespace

std::set<Bytes> revived_rows(const topologies::Application& application, const Layout& layout,
                             TaskId task, StoreId id) {
  const StoreSpec& store = layout.store(id);
  const WindowSpec* windows = windows_of(layout, store.name);
  const Duration lifetime = windows != nullptr ? windows->expires_after() : Duration::max();
  // A disk that was written under another retention is rebuilt, so only the others count.
  Duration shortest_on_disk = lifetime;
  bool ever_had_windows = false;
  for (const topologies::Release& release : application.releases()) {
    const WindowSpec* theirs = windows_of(release.layout, store.name);
    ever_had_windows = ever_had_windows || theirs != nullptr;
    if (theirs != nullptr && windows != nullptr && theirs->retention() == windows->retention())
      shortest_on_disk = std::min(shortest_on_disk, theirs->expires_after());
  }
  const bool expires_alike =
      std::ranges::all_of(application.releases(), [&](const topologies::Release& release) {
        const WindowSpec* theirs = windows_of(release.layout, store.name);
        return theirs == nullptr || theirs->expires_after() == lifetime;
      });
  if (!ever_had_windows || (expires_alike && is_steady(application, layout, id))) return {};

  const broker::Partition& log =
      application.brokers().topics.at(layout.changelog_partition(task, id));
  std::set<Bytes> revived;
  std::map<Bytes, Timestamp> times;
  Timestamp furthest = advanced_to(application, store.name, task.partition);
  for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
    if (!log.at(offset).committed()) continue;
    const Bytes key(row_key_in(log.at(offset).record, store));
    if (offset < log.start()) revived.insert(key);
    if (windows != nullptr) furthest = std::max(furthest, times[key] = row_time_in(key, *windows));
  }
  for (const auto& [key, time] : times) {
    if (shortest_on_disk != Duration::max() && time <= furthest - shortest_on_disk.count())
      revived.insert(key);
  }
  return revived;
}

}  // namespace weir::checkers
