// The port's partitions and offsets as librdkafka's lists.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// Lists each partition once, as requests demand, with `offset`.
PartitionListPtr to_list(std::span<const TopicPartition> partitions, Offset offset);

// Refuses what librdkafka would skip in silence, or the broker would commit only in part.
Status check_committable(std::span<const CommittedOffset> offsets);
PartitionListPtr to_list(std::span<const CommittedOffset> offsets);

CommittedOffset to_committed(const rd_kafka_topic_partition_t& entry);

// The first error in the answer to a commit, and what it is about.
std::pair<rd_kafka_resp_err_t, std::string> commit_error(rd_kafka_event_t* answer);
// Ok, `retry` or `refused`.
Status commit_status(rd_kafka_resp_err_t code, std::string_view subject);

}  // namespace weir::kafka
