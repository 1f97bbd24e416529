#include "restore/global_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "operators/source.hpp"

namespace weir::restore {
namespace {

constexpr int global_records_per_step = 4'000;

}  // namespace

GlobalStore::GlobalStore(std::int32_t subtopology, const Layout& layout, const Ports& ports,
                         Consumer& consumer, const config::Settings& settings,
                         const shared::TaskStores& task_stores)
    : operators::Outbox(layout),
      task_{.subtopology = subtopology},
      layout_(layout),
      ports_(ports),
      consumer_(consumer),
      source_(layout.subtopology(task_).sources.front()),
      store_(layout.subtopology(task_).stores.front()),
      topic_(layout.topic(layout.topic_of(source_))),
      topic_state_(state_of(layout.topic_of(source_))),
      task_stores_(task_stores),
      metrics_(task_stores.metrics(layout.graph())),
      retries_(settings.task_timeout, ports.clock, ports.logger),
      wait_(ports.clock, ports.logger) {}

void GlobalStore::follow(const TopicStates& topics) {
  const TopicState& now = topics[layout_.topic_of(source_)];
  if (now.id != topic_state_.id || now.partitions != topic_state_.partitions) close();
  topic_state_ = now;
}

void GlobalStore::close() {
  partitions_.clear();
  ready_ = task_stores_.lock()->readable = false;
}

Progress GlobalStore::step(Database& database) {
  if (retries_.paused() || topic_state_.missing) {
    wait_.end();
    return Progress::idle;
  }
  try {
    return partitions_.empty() ? open(database) : read_all();
  } catch (const operators::RetriableFailure& failure) {
    retries_.note(failure);
    return Progress::idle;
  }
}

Progress GlobalStore::read_all() {
  if (std::ranges::count(partitions_, ReadState::out_of_range, &Partition::state) > 0) {
    diverged_ = true;
    close();
    return Progress::worked;
  }
  const auto contents = task_stores_.lock();
  const auto read_so_far = [this] {
    Offset sum = 0;
    for (const Partition& partition : partitions_) sum += partition.next;
    return sum;
  };
  const Offset before = read_so_far();
  const bool applied = read();
  const bool moved = applied || read_so_far() != before;
  if (moved) persist();
  contents->readable = !is_behind();
  const bool was_ready = ready_.exchange(contents->readable);
  if (moved || contents->readable != was_ready ||
      std::ranges::count(partitions_, ReadState::out_of_range, &Partition::state) > 0) {
    wait_.end();
    return Progress::worked;
  }
  if (const auto awaited = std::ranges::find_if(partitions_, &Partition::holds_others_back);
      awaited != partitions_.end()) {
    wait_.waiting([&] {
      const auto number = static_cast<std::int32_t>(awaited - partitions_.begin());
      return fmt::format("global store '{}' waits for {}", rows().spec().name,
                         shared::awaited_in({topic_.name, number}, awaited->next,
                                            awaited->state == ReadState::caught_up));
    });
  }
  return Progress::idle;
}

bool GlobalStore::is_behind() const {
  return std::ranges::any_of(partitions_, &Partition::is_behind);
}

Progress GlobalStore::open(Database& database) {
  const std::vector<TopicPartition> names = partitions_of(topic_.name, topic_state_.partitions);
  const auto ranges = ports_.log.admin().offset_ranges(names);
  if (!succeeded(ranges.status, "find the ends of a global store's topic"))
    return Progress::blocked;

  const auto contents = task_stores_.lock();
  pipeline_.reset();
  database_ = layout_.store(store_).persistent ? &database : nullptr;
  state_ = std::make_unique<state::LocalState>(
      database_, std::ranges::count(layout_.graph().subtopologies, true, &Subtopology::global));
  contents->state = state_.get();
  pipeline_ = std::make_unique<task::Pipeline>(task_, layout_, task::StoreHome{*state_, metrics_},
                                               no_cache_, *this, *this, *this);
  latest_writes_.emplace(database_, rows().spec().name);
  std::optional<GlobalCheckpoint> saved = usable_checkpoint(ranges.value);
  if (!saved && database_ != nullptr) {
    WriteBatch erasures;
    rows().erase_all(erasures);
    latest_writes_->erase_all(erasures);
    erasures.add({Mutation::Kind::erase, checkpoint_key(rows().spec().name)});
    database_->write(erasures);
  }
  if (!saved) {
    saved = {.current_at = ports_.clock.wall()};
    for (const OffsetRange& range : ranges.value) saved->offsets.push_back(range.start);
  }
  pipeline_->start();
  diverged_ = false;
  current_at_ = saved->current_at;
  for (std::size_t i = 0; i < names.size(); ++i) {
    partitions_.push_back(
        {saved->offsets[i], ranges.value[i].end, consumer_.open(names[i], saved->offsets[i])});
  }
  // A processor that fills a store gets every record.
  if (names.size() == 1 || rows().spec().written_by_processors || !is_behind())
    latest_writes_.reset();
  return Progress::worked;
}

std::optional<GlobalCheckpoint> GlobalStore::usable_checkpoint(
    std::span<const OffsetRange> ranges) const {
  Bytes bytes;
  if (database_ == nullptr || !database_->get(checkpoint_key(rows().spec().name), bytes))
    return std::nullopt;
  auto saved = GlobalCheckpoint::decode(bytes, rows().spec().name);
  const auto rebuild = [&](std::string_view why) {
    ports_.logger.write(Severity::warning, fmt::format("rebuilding global store '{}', because {}",
                                                       rows().spec().name, why));
    return std::nullopt;
  };
  if (saved.topic_id != topic_id()) return rebuild("its data is from another topic");
  if (diverged_) return rebuild("its topic has lost records");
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

void GlobalStore::refill(Partition& partition) {
  // A record that failed, or that waits for its turn, is still the reader's current one.
  if (partition.state == ReadState::record) return;
  partition.state = partition.reader->next();
  partition.next = partition.state == ReadState::record ? partition.reader->record().offset
                                                        : partition.reader->position();
}

// In order of their timestamps, since a key can have moved to another partition.
bool GlobalStore::read() {
  using Head = std::pair<Timestamp, std::int32_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  bool held_back = false;
  const auto look_at = [&](std::int32_t number) {
    Partition& partition = partitions_[static_cast<std::size_t>(number)];
    refill(partition);
    if (partition.state == ReadState::record)
      heads.emplace(partition.reader->record().timestamp, number);
    held_back = held_back || partition.holds_others_back();
  };
  for (std::int32_t number = 0; number < std::ssize(partitions_); ++number) look_at(number);

  auto& source = static_cast<operators::Source&>(pipeline_->node(source_));
  const int most_records = layout_.sizes().step(global_records_per_step);
  int count = 0;
  for (; count < most_records && !held_back && !heads.empty(); ++count) {
    reading_ = heads.top().second;
    heads.pop();
    Partition& partition = partitions_[static_cast<std::size_t>(reading_)];
    const RecordView& record = partition.reader->record();
    if (!latest_writes_ || latest_writes_->admit(record, reading_)) {
      source.read(record, reading_, no_timestamp);
      source.deliver(record);
    }
    partition.state = ReadState::waiting;
    look_at(reading_);
  }
  return count > 0;
}

void GlobalStore::persist() {
  if (std::ranges::count(partitions_, ReadState::caught_up, &Partition::state) ==
      std::ssize(partitions_))
    current_at_ = ports_.clock.wall();
  rows().commit();
  if (database_ != nullptr) {
    GlobalCheckpoint checkpoint{.topic_id = topic_id(), .current_at = current_at_};
    for (const Partition& partition : partitions_) checkpoint.offsets.push_back(partition.next);
    WriteBatch batch = state_->take_unsaved();
    if (latest_writes_ && is_behind()) {
      latest_writes_->drain_into(batch);
    } else if (latest_writes_) {
      latest_writes_->erase_all(batch);
    }
    batch.add({Mutation::Kind::put, checkpoint_key(rows().spec().name), checkpoint.encode()});
    database_->write(batch);
    make_room();
  }
  if (!is_behind()) latest_writes_.reset();
}

void GlobalStore::make_room() const {
  state_->charge_memory();
  if (!state_->has_uncommitted()) state_->make_room();
}

void GlobalStore::dropped(TaskId /*task*/, NodeId node, DropReason reason,
                          Timestamp /*stream_time*/) {
  ports_.observer.dropped_from_global(node, reason, reading_,
                                      partitions_[static_cast<std::size_t>(reading_)].next);
}

}  // namespace weir::restore
