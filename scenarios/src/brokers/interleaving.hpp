#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "brokers/topic_tail.hpp"
#include "cluster/seen_record.hpp"

namespace weir::brokers {

// The records from `from` on, in the order read.
std::vector<cluster::SeenRecord> as_read(const std::deque<TailedRecord>& records,
                                         std::size_t from = 0);

// The same, in the order that `expected` has, if they can have been written in that. Kafka keeps
// none across partitions.
std::vector<cluster::SeenRecord> interleaved_to_fit(const std::deque<TailedRecord>& records,
                                                    std::size_t from,
                                                    const step::ExpectRecords& expected,
                                                    const records::RecordFormat& format);

}  // namespace weir::brokers
