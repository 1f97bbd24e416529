#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "base/chunked_vector.hpp"
#include "kernel/scheduler.hpp"
#include "ports/log.hpp"

namespace weir::broker {

// How a transaction ended. Its records point here, and it lives as long as the brokers.
enum class Verdict : std::uint8_t { open, committed, aborted };

// Lets the checkers tell which piece of work wrote a record; 0 for none.
using WriteTag = std::size_t;

struct LogEntry {
  Record record;
  // Null outside transactions.
  const Verdict* transaction = nullptr;
  WriteTag tag = 0;
  // Orders records across partitions.
  std::uint64_t written_as = 0;
  std::int32_t leader_epoch = 0;
  bool marker = false;
  // Readers no longer get it. The checkers still can.
  bool compacted = false;
  // The broker has replaced its timestamp.
  bool stamped = false;
  // Its batch no longer matches its CRC.
  bool corrupt = false;
  // On a tombstone: when compaction first met it.
  std::optional<Timestamp> cleaned_at;

  // Whether it is, or was until compaction, a record for a read_committed reader.
  bool committed() const {
    return !marker && (transaction == nullptr || *transaction == Verdict::committed);
  }
};

// One partition's log. An entry's offset is its index, and entries never move.
class Partition {
 public:
  Partition(TopicPartition name, std::uint64_t& records_written)
      : name_(std::move(name)), records_written_(records_written) {}

  const TopicPartition& name() const { return name_; }
  Offset start() const { return start_; }
  Offset high_watermark() const { return static_cast<Offset>(entries_.size()); }
  // A transaction holds this back until its marker has reached this partition, whatever its
  // verdict.
  Offset last_stable_offset() const;
  const LogEntry& at(Offset offset) const { return entries_[static_cast<std::size_t>(offset)]; }
  // The records for a read_committed reader, with those that were compacted or deleted since.
  auto committed() const { return entries_.items() | std::views::filter(&LogEntry::committed); }

  Offset append(Record record, const Verdict* transaction, WriteTag tag,
                std::optional<Timestamp> append_time = {});
  void append_marker(const Verdict* transaction, Timestamp now);
  // Keeps each key's last committed record. A tombstone goes too, `tombstone_retention` after the
  // compaction that first met it.
  void compact(Timestamp now, Duration tombstone_retention);
  void delete_before(Offset offset);
  // Each record is taken for a segment of its own, which is the most that a broker could delete.
  void apply_retention(Timestamp now, std::optional<Duration> age,
                       std::optional<std::int64_t> bytes);
  // As by a new leader that lacks the entries from `end` on. They move to `lost`, at their offsets.
  void truncate(Offset end, Partition& lost);
  // The least offset that it has ever been truncated to.
  std::optional<Offset> truncated_to() const {
    return epoch_ends_.empty() ? std::nullopt : std::optional(epoch_ends_.front());
  }
  void corrupt(Offset offset) { entries_[static_cast<std::size_t>(offset)].corrupt = true; }
  // Whether that entry, of this log or another, is the one at `offset` here.
  bool holds(Offset offset, const LogEntry& entry) const {
    return offset < high_watermark() && at(offset).written_as == entry.written_as &&
           !at(offset).marker;
  }
  // Whether a truncation has cut off a reader's position, which follows a record of that epoch.
  bool has_diverged(Offset position, std::int32_t epoch) const;

  // Notified when the last stable offset may have moved.
  kernel::Signal& grown() { return grown_; }

 private:
  TopicPartition name_;
  std::uint64_t& records_written_;
  Offset start_ = 0;
  // Where each leader epoch ended, by epoch. The present one comes next.
  std::vector<Offset> epoch_ends_;
  ChunkedVector<LogEntry> entries_;
  // Transactions with no marker here yet, by their first offset.
  std::map<Offset, const Verdict*> unmarked_;
  kernel::Signal grown_;
};

}  // namespace weir::broker
