#include "runtime/restorer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir {
namespace {

constexpr int records_per_step = 10'000;
constexpr std::size_t bytes_per_step = 8 << 20;

}  // namespace

Restorer::Restorer(Task& task, TaskDisk& disk, const Layout& layout, Observer& observer,
                   Consumer& consumer, std::span<const OffsetRange> changelogs)
    : task_(task), disk_(disk), observer_(observer) {
  auto next_range = changelogs.begin();
  for (const auto& each : task.stores()) {
    StateStore& store = *each;
    const OffsetRange range = store.spec().logged ? *next_range++ : OffsetRange();
    const Offset from = disk.resume_from(store, range);
    if (from >= range.end) continue;
    const TopicPartition partition = layout.changelog_partition(task.id(), store.id());
    pending_.push_back({&store, partition, from, range.end, consumer.open(partition, from)});
  }
}

Progress Restorer::step() {
  const std::int64_t applied_before = records_applied_;
  bool moved = false;
  for (Changelog& changelog : pending_) {
    const Offset before = changelog.position;
    read(changelog);
    disk_.note_offset(*changelog.store, changelog.position, false);
    moved = moved || changelog.position != before;
  }
  if (!moved) return overtaken_ ? Progress::worked : Progress::idle;

  disk_.persist(task_.stores());
  std::erase_if(pending_, [](const Changelog& log) { return log.position >= log.end; });
  if (records_applied_ > applied_before) {
    observer_.restoring(task_.id());
    observer_.reached(Milestone::during_restore);
  }
  return Progress::worked;
}

void Restorer::read(Changelog& changelog) {
  PartitionReader& reader = *changelog.reader;
  for (int count = 0;
       count < records_per_step && changelog.store->uncommitted_bytes() < bytes_per_step; ++count) {
    const ReadState state = reader.next();
    overtaken_ = overtaken_ || state == ReadState::out_of_range;
    if (state != ReadState::record || reader.record().offset >= changelog.end) break;
    if (!reader.record().key) continue;
    try {
      changelog.store->restore(reader.record());
    } catch (const SerdeError& error) {
      throw Error(
          fmt::format("the record at offset {} of topic '{}', partition {}, does not belong in "
                      "store '{}': {}.\n"
                      "If the store has changed its kind, give it a new name.",
                      reader.record().offset, changelog.partition.topic,
                      changelog.partition.partition, changelog.store->spec().name, error.what()));
    }
    ++records_applied_;
  }
  // By position, never by the last record: the tail may be a marker, aborted, or compacted away.
  changelog.position = std::min(reader.position(), changelog.end);
}

}  // namespace weir
