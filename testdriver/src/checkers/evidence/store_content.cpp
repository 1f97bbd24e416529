#include "checkers/evidence/store_content.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/binary.hpp"
#include "coordination/upgrade/manifest.hpp"
#include "direct/fresh_task.hpp"

namespace weir::checkers {
namespace {

// The update inside a record of a suppress buffer's changelog, or of a join buffer's.
Record held_update(BytesView key, BytesView bytes) {
  BinaryReader reader(bytes);
  Record update{.key = Bytes(key), .timestamp = reader.get<Timestamp>()};
  reader.get<Offset>();
  reader.blob();
  reader.get<std::int32_t>();
  for (auto headers = reader.get<std::int32_t>(); headers > 0; --headers) {
    std::string name(reader.blob().value_or(""));
    update.headers.push_back({std::move(name), std::optional<Bytes>(reader.blob())});
  }
  reader.blob();
  // An old value equal to the prior one has a length of -2 and no bytes.
  reader.blob_of_length(std::max(reader.get<std::int32_t>(), -1));
  update.value = reader.blob();
  return update;
}

// Follows the writes to a versioned store, to tell which of them become a key's row.
class LatestVersions {
 public:
  explicit LatestVersions(Duration history) : history_(history) {}

  bool admit(BytesView key, const Record& write) {
    const Timestamp timestamp = write.timestamp;
    time_ = std::max(time_, timestamp);
    const bool logged_again = std::ranges::count(write.headers, "weir.latest", &Header::name) > 0;
    if (!logged_again && (time_ - timestamp > history_.count() || timestamp < latest_[key]))
      return false;
    latest_[key] = timestamp;
    return true;
  }

 private:
  Duration history_;
  Timestamp time_ = 0;
  std::map<BytesView, Timestamp> latest_;
};

// A store that an upgrade has emptied has left its earlier records in its changelog.
Offset first_offset_of(const Evidence& evidence, TaskId task, const StoreSpec& store) {
  if (!evidence.upgraded) return 0;
  const broker::Partition& log =
      evidence.brokers.topics.at(evidence.layout.control(TopicRole::manifest));
  if (log.high_watermark() == 0) return 0;
  const std::vector<Offset> starts =
      coordination::decode_manifest(log.at(log.high_watermark() - 1).record.value.value_or(""))
          .generations[store.name]
          .starts;
  return task.partition < std::ssize(starts) ? starts[static_cast<std::size_t>(task.partition)] : 0;
}

const state::StateStore& store_in(const task::Task& task, StoreId store) {
  return **std::ranges::find(task.stores(), store, [](const auto& each) { return each->id(); });
}

StoreContent content_in_task(const Evidence& evidence, TaskId task, StoreId store) {
  const auto running = std::ranges::find(evidence.running, task, &task::Task::id);
  if (running != evidence.running.end()) return content_of(store_in(**running, store));

  direct::FreshTask fresh(task, evidence.layout, 0);
  std::vector<state::OffsetMetadata> metadata;
  for (const NodeId source : fresh.task().inputs()) {
    const auto committed = evidence.last_committed(evidence.layout.input_partition(task, source));
    metadata.push_back(state::OffsetMetadata::decode(committed ? committed->metadata : "")
                           .value_or(state::OffsetMetadata()));
  }
  fresh.task().load(metadata);
  return rebuild(evidence, task, store, store_in(fresh.task(), store).time(), Compaction::kept);
}

}  // namespace

StoreContent content_of(const state::StateStore& store) {
  StoreContent content;
  for (Record& entry : store.entries()) {
    Bytes key = entry.key.value_or("");
    content.emplace_hint(content.end(), std::move(key), std::move(entry));
  }
  return content;
}

BytesView row_key_in(const Record& change, const StoreSpec& store) {
  const BytesView key = change.view().key.value_or("");
  if (store.kind != StoreKind::window) return key;
  const detail::WindowKind kind = store.time_windows().kind();
  if (kind == detail::WindowKind::session || kind == detail::WindowKind::join) return key;
  return key.substr(0, key.size() - sizeof(std::int32_t));
}

StoreContent rebuild(const Evidence& evidence, TaskId task, StoreId store, Timestamp time,
                     Compaction compaction) {
  const StoreSpec& spec = evidence.layout.graph().stores[store];
  StoreContent content;
  if (!spec.logged) return content;
  const TopicPartition changelog = evidence.layout.changelog_partition(task, store);
  if (evidence.brokers.topics.latest(changelog.topic) == nullptr) return content;
  const broker::Partition& log = evidence.brokers.topics.at(changelog);

  const bool is_buffer =
      spec.kind == StoreKind::suppress_buffer || spec.kind == StoreKind::join_buffer;
  LatestVersions versions(spec.history);
  // Each key's last change, in the order of their first.
  std::vector<std::pair<BytesView, const Record*>> last;
  absl::flat_hash_map<BytesView, std::size_t> index_of_key;
  for (Offset offset = first_offset_of(evidence, task, spec); offset < log.high_watermark();
       ++offset) {
    const broker::LogEntry& entry = log.at(offset);
    const bool gone = entry.compacted || offset < log.start();
    if (!entry.committed() || (gone && compaction == Compaction::kept)) continue;
    const BytesView key = row_key_in(entry.record, spec);
    // A past version, an undo log's entry and a window that its aggregation keeps for itself are no
    // rows.
    if (key.starts_with("\xffweir.undo.log\xff")) continue;
    if (spec.kind == StoreKind::versioned && key.starts_with("\xffweir.past.version\xff")) continue;
    if (spec.kind == StoreKind::window) {
      if (row_time_in(key, spec.time_windows()) < 0) continue;
      const Duration retention = spec.time_windows().expires_after();
      if (retention != Duration::max() &&
          time - row_time_in(key, spec.time_windows()) >= retention.count())
        continue;
    }
    if (spec.kind == StoreKind::versioned && !versions.admit(key, entry.record)) continue;
    // Even an update that is replaced later must be readable.
    if (is_buffer && entry.record.value) held_update(key, *entry.record.value);
    const auto [index, is_new] = index_of_key.try_emplace(key, last.size());
    if (is_new) last.emplace_back(key, nullptr);
    last[index->second].second = &entry.record;
  }

  std::ranges::sort(last, {}, [](const auto& each) { return each.first; });
  for (const auto& [key, change] : last) {
    if (!change->value) continue;
    content.emplace_hint(content.end(), key,
                         is_buffer ? held_update(key, *change->value)
                                   : Record{Bytes(key), change->value, change->timestamp});
  }
  return content;
}

std::optional<Difference> first_difference(const StoreContent& first, const StoreContent& second,
                                           const StoreSpec& store, const Printer& print) {
  const auto [a, b] = std::ranges::mismatch(first, second);
  if (a == first.end() && b == second.end()) return std::nullopt;
  const Bytes& key =
      b == second.end() || (a != first.end() && a->first < b->first) ? a->first : b->first;
  const bool same_value =
      first.contains(key) && second.contains(key) && first.at(key).value == second.at(key).value;
  const auto in_words = [&](const StoreContent& content) -> std::string {
    const auto entry = content.find(key);
    if (entry == content.end()) return "nothing";
    const std::string value = print(entry->second.value, store.value->format());
    return same_value ? fmt::format("{} at time {}", value, entry->second.timestamp) : value;
  };
  return Difference{print(key, store.key->format()), in_words(first), in_words(second)};
}

std::map<std::int32_t, StoreContent> current_content(const Evidence& evidence, StoreId store) {
  std::map<std::int32_t, StoreContent> partitions;
  if (!evidence.layout.store(store).global_topic.empty() && !evidence.globals.empty())
    partitions[0] = content_of(evidence.globals.front()->rows(store));
  for (const TaskId task : evidence.layout.tasks()) {
    if (std::ranges::count(evidence.layout.subtopology(task).stores, store) > 0)
      partitions[task.partition] = content_in_task(evidence, task, store);
  }
  return partitions;
}

}  // namespace weir::checkers
