#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "kernel/scheduler.hpp"
#include "ports/log.hpp"

namespace weir::sim {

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
  bool marker = false;
  // Readers no longer get it. The checkers still can.
  bool compacted = false;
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

  Offset append(Record record, const Verdict* transaction, WriteTag tag);
  void append_marker(const Verdict* transaction);
  // Keeps each key's last committed record. A tombstone goes too, `tombstone_retention` after the
  // compaction that first met it.
  void compact(Timestamp now, Duration tombstone_retention);
  void delete_before(Offset offset);

  // Notified when the last stable offset may have moved.
  Signal& grown() { return grown_; }

 private:
  TopicPartition name_;
  std::uint64_t& records_written_;
  Offset start_ = 0;
  std::deque<LogEntry> entries_;
  // Transactions with no marker here yet, by their first offset.
  std::map<Offset, const Verdict*> unmarked_;
  Signal grown_;
};

}  // namespace weir::sim
