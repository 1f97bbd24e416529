#pragma once

#include <map>
#include <string>
#include <vector>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "base/record.hpp"

namespace weir::contract {

// A bare librdkafka client, for what the ports cannot say. Unexpected failures throw.
class RawClient {
 public:
  explicit RawClient(const std::string& brokers, std::map<std::string, std::string> properties = {},
                     rd_kafka_type_t type = RD_KAFKA_CONSUMER);

  rd_kafka_t* get() const { return handle_.get(); }

  void delete_records_before(const TopicPartition& partition, Offset offset) const;
  void delete_topic(const std::string& topic) const;
  void add_partitions(const std::string& topic, std::int32_t total) const;
  void delete_group(const std::string& group) const;
  // Gives `principal` one right on `topic`. From then on nobody has any other right on it.
  void allow_only(const std::string& principal, rd_kafka_AclOperation_t operation,
                  const std::string& topic) const;
  // Commits outside any transaction to the group in `group.id`, without having joined it.
  rd_kafka_resp_err_t commit(const TopicPartition& partition, Offset offset) const;
  // For a producer: sends each key with no partition, and waits.
  void produce(const std::string& topic, const std::vector<Bytes>& keys) const;
  // The record as any other Kafka client sees it.
  Record fetch(const TopicPartition& partition, Offset offset) const;

 private:
  kafka::Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace weir::contract
