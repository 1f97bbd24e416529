#include "brokers/topic_tail.hpp"

#include <algorithm>

namespace weir::brokers {

TopicTail::TopicTail(ScratchSpace& space, const std::vector<std::string>& topics)
    : space_(space), consumer_(space.log().make_consumer("weir-replay")) {
  for (const TopicLayout& topic : space.layout().topics()) {
    if (std::ranges::count(topics, topic.name) == 0) continue;
    for (const TopicPartition& partition : partitions_of(topic.name, topic.partitions))
      readers_[partition] = consumer_->open(partition, 0);
  }
}

void TopicTail::catch_up(const ScratchSpace::Ends& stable) {
  ++batch_;
  for (const auto& entry : readers_) {
    const TopicPartition& partition = entry.first;
    PartitionReader& reader = *entry.second;
    const Offset end = stable.at(partition);
    space_.connection().retry([&] {
      while (reader.position() < end && reader.next() == ReadState::record) {
        records_[partition.topic].push_back(
            {Record::copy_of(reader.record()), partition.partition, batch_});
      }
      return reader.position() >= end
                 ? Status()
                 : Status::retry("cannot read topic '" + partition.topic + "' to its end");
    });
  }
}

}  // namespace weir::brokers
