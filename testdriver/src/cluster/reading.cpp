#include "cluster/reading.hpp"

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/evidence/store_content.hpp"
#include "operators/repartition_records.hpp"
#include "state/stores/join_buffer.hpp"

namespace weir::cluster {

std::vector<SeenRecord> read_topic(const broker::Cluster& brokers, const std::string& topic,
                                   ReadPosition& from, const TopicLayout* layout) {
  const std::vector<const broker::Partition*> logs = brokers.topics.history(topic);
  const broker::Topic* existing = brokers.topics.find(topic);
  // After a deletion or a truncation, only the order of writing tells what is new.
  const bool replaced = existing == nullptr || logs.size() > existing->partitions.size();
  // What Weir adds to a repartition topic is not the user's to expect.
  const bool is_repartition = layout != nullptr && layout->role == TopicRole::repartition;
  const operators::WriterHeader header(topic);
  ReadPosition before = from;
  std::vector<std::pair<std::uint64_t, SeenRecord>> written;
  for (const broker::Partition* log : logs) {
    const std::int32_t partition = log->name().partition;
    auto& [next, last_written] = from[partition];
    if (replaced) next = 0;
    for (Offset& offset = next; offset < log->last_stable_offset(); ++offset) {
      const broker::LogEntry& entry = log->at(offset);
      if (!entry.committed() || entry.written_as <= before[partition].second) continue;
      last_written = std::max(last_written, entry.written_as);
      const RecordView record = entry.record.view(offset);
      if (is_repartition && operators::TimeMarker::from(record)) continue;
      written.emplace_back(entry.written_as, SeenRecord{header.remove_from(record), partition});
    }
  }
  std::ranges::sort(written, {}, [](const auto& entry) { return entry.first; });
  std::vector<SeenRecord> seen;
  seen.reserve(written.size());
  for (const auto& [order, record] : written) seen.push_back(record);
  return seen;
}

std::vector<PlacedRecord> read_store(const topologies::Application& application,
                                     const std::string& store) {
  const Layout& layout = application.layout();
  const std::optional<StoreId> id = layout.graph().store_named(store);
  if (!id) throw world::InvalidStep("there is no store '" + store + "'");
  const checkers::Evidence evidence =
      checkers::evidence_from(application, {}, {}, &application.releases().back());

  std::vector<PlacedRecord> entries;
  const auto add = [&](checkers::StoreContent content, std::int32_t partition) {
    for (auto& [key, entry] : content) {
      if (layout.store(*id).kind == StoreKind::join_buffer)
        entry.key = state::JoinBuffer::record_key(key);
      entries.push_back({std::move(entry), partition});
    }
  };
  if (!layout.store(*id).global_topic.empty()) {
    if (evidence.globals.empty() || !evidence.globals.front()->ready())
      throw world::InvalidStep("the global store '" + store + "' needs a running instance");
    add(checkers::content_of(evidence.globals.front()->rows(*id)), 0);
  }
  for (const TaskId task : layout.tasks()) {
    if (std::ranges::count(layout.subtopology(task).stores, *id) > 0)
      add(checkers::current_content(evidence, task, *id), task.partition);
  }
  return entries;
}

std::vector<SeenRecord> views_of(const std::vector<PlacedRecord>& records) {
  std::vector<SeenRecord> views;
  views.reserve(records.size());
  for (const PlacedRecord& each : records) views.push_back({each.record.view(), each.partition});
  return views;
}

}  // namespace weir::cluster
