#include "cluster/reading.hpp"

#include <algorithm>
#include <ranges>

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
  const auto seen = std::views::values(written);
  return {seen.begin(), seen.end()};
}

std::vector<PlacedRecord> read_store(const topologies::Application& application,
                                     const std::string& store) {
  const Layout& layout = application.layout();
  const std::optional<StoreId> id = layout.graph().store_named(store);
  if (!id) throw world::InvalidStep("there is no store '" + store + "'");
  const checkers::Evidence evidence =
      checkers::evidence_from(application, {}, {}, &application.releases().back());

  if (!layout.store(*id).global_topic.empty() &&
      (evidence.globals.empty() || !evidence.globals.front()->ready()))
    throw world::InvalidStep("the global store '" + store + "' needs a running instance");
  std::vector<PlacedRecord> entries;
  for (auto& [partition, content] : checkers::current_content(evidence, *id))
    add_entries(layout.store(*id), std::move(content), partition, entries);
  return entries;
}

void add_entries(const StoreSpec& store, checkers::StoreContent content, std::int32_t partition,
                 std::vector<PlacedRecord>& entries) {
  for (auto& [key, entry] : content) {
    if (store.kind == StoreKind::join_buffer) entry.key = state::JoinBuffer::record_key(key);
    entries.push_back({std::move(entry), partition});
  }
}

void count_effects(const journal::Journal& journal, const std::string& name,
                   std::map<std::string, std::int64_t>& times) {
  for (const journal::Journal::Call& call : journal.calls) {
    if (call.name == name && call.took_effect) ++times[call.id];
  }
}

void hand_over(const std::vector<SeenRecord>& records, const detail::TakeRecords& take) {
  std::vector<detail::RawRecord> views;
  views.reserve(records.size());
  for (const SeenRecord& each : records) views.push_back(raw_view_of(each.record, each.partition));
  take(views, views.size());
}

std::vector<SeenRecord> views_of(const std::vector<PlacedRecord>& records) {
  std::vector<SeenRecord> views;
  views.reserve(records.size());
  for (const PlacedRecord& each : records) views.push_back({each.record.view(), each.partition});
  return views;
}

}  // namespace weir::cluster
