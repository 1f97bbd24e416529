#include "adapters/kafka/rdkafka/offset_lists.hpp"

#include <fmt/format.h>

#include <set>

namespace weir::kafka {
namespace {

rd_kafka_topic_partition_t& append(const PartitionListPtr& list, const TopicPartition& partition,
                                   Offset offset) {
  auto& entry =
      *rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.partition);
  entry.offset = offset;
  return entry;
}

}  // namespace

PartitionListPtr to_list(std::span<const TopicPartition> partitions, Offset offset) {
  const std::set<TopicPartition> distinct(partitions.begin(), partitions.end());
  PartitionListPtr list(rd_kafka_topic_partition_list_new(static_cast<int>(distinct.size())));
  for (const TopicPartition& partition : distinct) append(list, partition, offset);
  return list;
}

Status check_committable(std::span<const CommittedOffset> offsets) {
  for (const auto& [partition, offset, metadata] : offsets) {
    if (offset < 0) {
      return Status::refused(fmt::format("cannot commit the negative offset {} for {}[{}]", offset,
                                         partition.topic, partition.partition));
    }
    if (metadata.size() > max_offset_metadata) {
      return Status::refused(fmt::format("the offset metadata for {}[{}] has {} bytes; {} fit",
                                         partition.topic, partition.partition, metadata.size(),
                                         max_offset_metadata));
    }
  }
  return {};
}

PartitionListPtr to_list(std::span<const CommittedOffset> offsets) {
  PartitionListPtr list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset, metadata] : offsets) {
    auto& entry = append(list, partition, offset);
    if (metadata.empty()) continue;
    // The list frees this with librdkafka's allocator.
    entry.metadata = rd_kafka_mem_malloc(nullptr, metadata.size());
    entry.metadata_size = metadata.copy(static_cast<char*>(entry.metadata), metadata.size());
  }
  return list;
}

}  // namespace weir::kafka
