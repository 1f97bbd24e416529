#pragma once

#include <map>
#include <memory>
#include <vector>

#include "admin/connection.hpp"

namespace weir::admin {

using OffsetRanges = std::map<TopicPartition, OffsetRange>;

// From each partition's start to where a read_committed reader stops.
OffsetRanges readable_ranges(Connection& connection, const std::vector<TopicPartition>& partitions);

// Reads ranges of partitions as one sequence: each keeps its order, and between them the earliest
// timestamp goes first. It joins no group, and commits nothing.
class LogReader {
 public:
  LogReader(Connection& connection, const OffsetRanges& ranges);

  // False at the end. Throws Error if the brokers stop answering, or delete what was to be read.
  bool next();
  // Both are valid until the following next().
  const TopicPartition& partition() const { return current_->partition; }
  const RecordView& record() const { return current_->reader->record(); }

 private:
  struct Input {
    TopicPartition partition;
    Offset end = 0;
    std::unique_ptr<PartitionReader> reader;
  };

  void refill(Input& input);

  Connection& connection_;
  std::unique_ptr<Consumer> consumer_;
  std::vector<Input> inputs_;
  // The inputs that have a next record, by its timestamp.
  std::multimap<Timestamp, Input*> heads_;
  Input* current_ = nullptr;
};

}  // namespace weir::admin
