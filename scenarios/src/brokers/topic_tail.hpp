#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "brokers/scratch_space.hpp"

namespace weir::brokers {

struct TailedRecord {
  Record record;
  std::int32_t partition = 0;
  // The call of catch_up() that found it. Within one, partitions have no order among them.
  std::int64_t batch = 0;
};

// Reads some of a replay's topics under read_committed, and keeps all that it has read.
class TopicTail {
 public:
  TopicTail(ScratchSpace& space, const std::vector<std::string>& topics);

  void catch_up(const ScratchSpace::Ends& stable);
  // The records stay where they are for as long as this lives.
  const std::deque<TailedRecord>& records(const std::string& topic) { return records_[topic]; }

 private:
  ScratchSpace& space_;
  std::unique_ptr<Consumer> consumer_;
  std::map<TopicPartition, std::unique_ptr<PartitionReader>> readers_;
  std::map<std::string, std::deque<TailedRecord>> records_;
  std::int64_t batch_ = 0;
};

}  // namespace weir::brokers
