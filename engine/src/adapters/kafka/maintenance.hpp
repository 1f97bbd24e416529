// What tools need of a cluster and the engine never does, so it is no part of the log port.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "adapters/kafka/kafka_log.hpp"

namespace weir::kafka {

// Answers are as Admin's: ok, `retry` or `refused`. For one thread at a time.
class Maintenance {
 public:
  using Offsets = std::map<TopicPartition, Offset>;

  virtual ~Maintenance() = default;

  // All that this client may see, sorted.
  virtual Result<std::vector<std::string>> topic_names() = 0;
  // Also ok for a topic that does not exist. They may take a moment to go.
  virtual Status delete_topics(std::span<const std::string> names) = 0;

  // Where a read_committed reader stops: at the end, or at the first open transaction.
  virtual Result<Offsets> stable_ends(std::span<const TopicPartition> partitions) = 0;
  // The first record with that timestamp or a later one. Partitions with none are left out.
  virtual Result<Offsets> offsets_at(std::span<const TopicPartition> partitions,
                                     Timestamp time) = 0;

  // Both are `refused` while the group has members.
  virtual Status set_offsets(const std::string& group,
                             std::span<const CommittedOffset> offsets) = 0;
  virtual Status delete_offsets(const std::string& group,
                                std::span<const TopicPartition> partitions) = 0;
};

// It connects on first use. `settings` must have passed connect_to_kafka(), and `logger` must
// outlive the result.
std::unique_ptr<Maintenance> make_maintenance(const KafkaSettings& settings, Logger& logger);

}  // namespace weir::kafka
