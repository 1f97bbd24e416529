#pragma once

#include <optional>
#include <vector>

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// What one input partition offered its task, against what the task's committed work took.
struct Consumption {
  TaskId task;
  TopicPartition partition;
  // The offsets of its committed records.
  std::vector<Offset> offered;
  // In the order that they were consumed, repeats and all.
  std::vector<Offset> consumed;
  std::optional<Offset> committed;
  // It has just the records of one writer of a repartition, and another's can keep the offset back.
  bool of_one_writer = false;
};

// Tasks never get watermarks as records.
bool is_watermark(const TopicLayout& topic, const Record& record);

// A partition has one for each pass after a rewind, and for each log that a deletion or a
// truncation has left.
std::vector<Consumption> consumption_of(const Evidence& evidence);

std::string to_string(const TopicPartition& partition);

}  // namespace weir::checkers
