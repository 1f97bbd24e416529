#include "runtime/global_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operators/source.hpp"
#include "runtime/task_disk.hpp"
#include "state/memory_database.hpp"

namespace weir {
namespace {

constexpr int global_records_per_step = 2'000;

}  // namespace

GlobalStore::GlobalStore(std::int32_t subtopology, const Layout& layout, const Ports& ports,
                         Consumer& consumer, Database& database, const Settings& settings,
                         const Shelf& shelf)
    : task_{.subtopology = subtopology},
      layout_(layout),
      ports_(ports),
      consumer_(consumer),
      database_(database),
      source_(layout.subtopology(task_).sources.front()),
      store_(layout.subtopology(task_).stores.front()),
      topic_(layout.topic(layout.topic_of(source_))),
      shelf_(shelf),
      tally_(shelf.tally(layout.graph())),
      retries_(settings.task_timeout, ports.clock, ports.logger) {}

Progress GlobalStore::step() {
  if (retries_.paused()) return Progress::idle;
  try {
    return partitions_.empty() ? open() : read_all();
  } catch (const PassingFailure& failure) {
    retries_.note(failure);
    return Progress::idle;
  }
}

Progress GlobalStore::read_all() {
  const auto shelved = shelf_.lock();
  bool moved = false;
  for (reading_ = 0; reading_ < std::ssize(partitions_); ++reading_) {
    Partition& partition = partitions_[static_cast<std::size_t>(reading_)];
    const Offset before = partition.next;
    read(partition);
    moved = moved || partition.next != before;
    if (partition.state != ReadState::out_of_range) continue;
    partitions_.clear();
    ready_ = shelved->readable = false;
    return Progress::worked;
  }
  if (moved) persist();
  shelved->readable = std::ranges::all_of(
      partitions_, [](const Partition& partition) { return partition.next >= partition.ready_at; });
  const bool was_ready = ready_.exchange(shelved->readable);
  return moved || shelved->readable != was_ready ? Progress::worked : Progress::idle;
}

Progress GlobalStore::open() {
  std::vector<TopicPartition> names;
  names.reserve(static_cast<std::size_t>(topic_.partitions));
  for (std::int32_t partition = 0; partition < topic_.partitions; ++partition)
    names.push_back({topic_.name, partition});
  const auto ranges = ports_.log.admin().offset_ranges(names);
  if (!succeeded(ranges.status, "find the ends of a global store's topic"))
    return Progress::blocked;

  const auto shelved = shelf_.lock();
  pipeline_.reset();
  memory_ = make_memory_database();
  shelved->disk = &database_;
  shelved->memory = memory_.get();
  pipeline_ = std::make_unique<Pipeline>(
      task_,
      Pipeline::Surroundings{
          layout_, {&database_, *memory_, tally_}, no_cache_, *this, *this, *this},
      uncommitted_);
  std::optional<GlobalCheckpoint> saved = usable_checkpoint(ranges.value);
  if (!saved) {
    rows().database().write(
        {rows().erase_all(), {Mutation::Kind::erase, checkpoint_key(rows().spec().name)}});
    saved = {.current_at = ports_.clock.wall()};
    for (const OffsetRange& range : ranges.value) saved->offsets.push_back(range.start);
  }
  pipeline_->start();
  current_at_ = saved->current_at;
  for (std::size_t i = 0; i < names.size(); ++i) {
    partitions_.push_back(
        {saved->offsets[i], ranges.value[i].end, consumer_.open(names[i], saved->offsets[i])});
  }
  return Progress::worked;
}

std::optional<GlobalCheckpoint> GlobalStore::usable_checkpoint(
    std::span<const OffsetRange> ranges) const {
  Bytes bytes;
  if (!rows().database().get(checkpoint_key(rows().spec().name), bytes)) return std::nullopt;
  auto saved = GlobalCheckpoint::decode(bytes, rows().spec().name);
  const auto rebuild = [&](std::string_view why) {
    ports_.logger.write(Severity::warning, fmt::format("rebuilding global store '{}', because {}",
                                                       rows().spec().name, why));
    return std::nullopt;
  };
  if (saved.topic_id != topic_.cluster_id) return rebuild("its data is from another topic");
  bool behind = false;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    // A partition may have been added since.
    if (i == saved.offsets.size()) saved.offsets.push_back(ranges[i].start);
    if (saved.offsets[i] < ranges[i].start || saved.offsets[i] > ranges[i].end)
      return rebuild("its topic no longer has the records that it lacks");
    behind = behind || saved.offsets[i] < ranges[i].end;
  }
  if (behind && topic_.tombstone_retention &&
      after(saved.current_at, *topic_.tombstone_retention) < ports_.clock.wall())
    return rebuild("it is so old that compaction may have removed deletes that it lacks");
  return saved;
}

void GlobalStore::read(Partition& partition) {
  auto& source = static_cast<Source&>(pipeline_->node(source_));
  for (int count = 0; count < global_records_per_step; ++count) {
    // A record that failed is still in hand.
    if (partition.state != ReadState::record) partition.state = partition.reader->next();
    if (partition.state != ReadState::record) {
      partition.next = partition.reader->position();
      return;
    }
    const RecordView& record = partition.reader->record();
    partition.next = record.offset;
    source.read(record, reading_, no_timestamp);
    source.deliver(record);
    partition.next = record.offset + 1;
    partition.state = ReadState::waiting;
  }
}

void GlobalStore::persist() {
  if (std::ranges::count(partitions_, ReadState::caught_up, &Partition::state) ==
      std::ssize(partitions_))
    current_at_ = ports_.clock.wall();
  GlobalCheckpoint checkpoint{.topic_id = topic_.cluster_id, .current_at = current_at_};
  for (const Partition& partition : partitions_) checkpoint.offsets.push_back(partition.next);
  WriteBatch batch;
  rows().drain_into(batch);
  batch.push_back({Mutation::Kind::put, checkpoint_key(rows().spec().name), checkpoint.encode()});
  rows().database().write(batch);
}

void GlobalStore::dropped(TaskId /*task*/, NodeId node, DropReason reason,
                          Timestamp /*stream_time*/) {
  ports_.observer.dropped_from_global(node, reason, reading_,
                                      partitions_[static_cast<std::size_t>(reading_)].next);
}

}  // namespace weir
