#include "restore/changelog_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir::restore {
namespace {

constexpr int records_per_step = 10'000;
constexpr std::size_t bytes_per_step = 8 << 20;

using Phase = RestoreProgress::Phase;

}  // namespace

ChangelogReader::ChangelogReader(TaskId task, StoreId store, const Layout& layout,
                                 Consumer& consumer, RestoreObserver& observer)
    : task_(task),
      consumer_(consumer),
      observer_(observer),
      partition_(layout.changelog_partition(task, store)),
      progress_{.store = layout.store(store).name,
                .changelog = partition_.topic,
                .partition = task.partition} {}

void ChangelogReader::aim(state::StateStore& store, Offset from, OffsetRange range, bool standby) {
  if (from != progress_.position || overtaken_ || looking_back_) {
    reader_.reset();
    suspend();
  }
  if (standby != progress_.standby) suspend();
  store_ = &store;
  end_ = range.end;
  overtaken_ = at_log_end_ = looking_back_ = false;
  expected_from_.reset();
  progress_.standby = standby;
  progress_.position = from;
  progress_.end = range.end;
  store.metrics().changelog_start.set(range.start);
  store.metrics().changelog_end.set(range.end);
  if (!reader_ && (standby || from < range.end)) reader_ = consumer_.open(partition_, from);
  if (!std::exchange(started_, true)) {
    progress_.records = announced_records_ = 0;
    report(Phase::started);
  }
  announce();
}

void ChangelogReader::expect_record_from(Offset offset) {
  expected_from_ = offset;
  looking_back_ = offset < progress_.position;
  if (!looking_back_) return;
  reader_.reset();
  reader_ = consumer_.open(partition_, offset);
}

std::int64_t ChangelogReader::read() {
  if (!progress_.standby && has_reached_end()) return 0;
  std::int64_t applied = 0;
  const std::size_t byte_limit = store_->uncommitted_bytes() + bytes_per_step;
  const int most_records = store_->spec().sizes.step(records_per_step);
  for (int count = 0; count < most_records && store_->uncommitted_bytes() < byte_limit; ++count) {
    const ReadState state = reader_->next();
    overtaken_ = overtaken_ || state == ReadState::out_of_range;
    at_log_end_ = state == ReadState::caught_up;
    if (state != ReadState::record) break;
    const RecordView& record = reader_->record();
    if (expected_from_ && record.offset >= *expected_from_) expected_from_.reset();
    if (!record.key || record.offset < progress_.position) continue;
    try {
      store_->restore(record);
    } catch (const SerdeError& error) {
      throw Error(fmt::format(
          "the record at offset {} of topic '{}', partition {}, does not belong in "
          "store '{}': {}.\n"
          "If the store has changed its kind, give it a new name.",
          record.offset, partition_.topic, partition_.partition, progress_.store, error.what()));
    }
    ++applied;
  }
  // By position, never by the last record: the tail may be a marker, aborted, or compacted away.
  looking_back_ = reader_->position() < progress_.position;
  progress_.position = std::max(progress_.position, reader_->position());
  progress_.end =
      std::max({progress_.end, progress_.position, progress_.standby ? reader_->end() : 0});
  progress_.records += applied;
  store_->metrics().restored[progress_.standby ? 1 : 0].add(applied);
  store_->metrics().left_to_restore.set(lag());
  return applied;
}

void ChangelogReader::announce() {
  store_->metrics().left_to_restore.set(lag());
  if (std::exchange(announced_records_, progress_.records) != progress_.records)
    report(Phase::applied);
  if (has_reached_end() && !std::exchange(finished_, true)) report(Phase::finished);
}

void ChangelogReader::suspend() {
  if (started_ && !finished_) report(Phase::suspended);
  started_ = finished_ = false;
}

void ChangelogReader::report(Phase phase) {
  progress_.phase = phase;
  observer_.restoring(task_, progress_);
}

}  // namespace weir::restore
