#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "brokers/topic_tail.hpp"
#include "driver/seen_record.hpp"

namespace weir::cli {

// The records from `from` on, in the order read.
std::vector<SeenRecord> as_read(const std::deque<TailedRecord>& records, std::size_t from = 0);

// The same, in the order that `expected` has, if they can have been written in that. Kafka keeps
// none across partitions.
std::vector<SeenRecord> interleaved_to_fit(const std::deque<TailedRecord>& records,
                                           std::size_t from, const step::ExpectRecords& expected,
                                           const RecordFormat& format);

}  // namespace weir::cli
