// The port's partitions and offsets as librdkafka's lists.
#pragma once

#include <span>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// Lists each partition once, as requests demand, with `offset`.
PartitionListPtr to_list(std::span<const TopicPartition> partitions, Offset offset);

// Refuses what librdkafka would skip in silence, or the broker would commit only in part.
Status check_committable(std::span<const CommittedOffset> offsets);
PartitionListPtr to_list(std::span<const CommittedOffset> offsets);

}  // namespace weir::kafka
