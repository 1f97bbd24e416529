#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "broker/cluster.hpp"
#include "weir/errors.hpp"
#include "weir/input.hpp"

namespace weir::world {

// A step makes no sense in the cluster's state, such as starting an instance that is running.
class InvalidStep : public Error {
 public:
  using Error::Error;
};

// The partition that such a producer picks for a key.
std::int32_t partition_by(ProducerKind producer, BytesView key, std::int32_t partitions);
// Records with no key take the partitions in turn, and `null_keys` counts them.
std::int32_t default_partition(ProducerKind producer, std::optional<BytesView> key,
                               std::int32_t partitions, std::int64_t& null_keys);

// Whatever writes the workload's input. No fault is injected into it. Throws InvalidStep.
class ForeignProducer {
 public:
  explicit ForeignProducer(broker::Cluster& brokers) : brokers_(brokers) {}

  void set_kind(const std::string& topic, ProducerKind kind) { kinds_[topic] = kind; }
  // Returns the log that now ends with the record.
  broker::Partition& append(const InputRecord& input, const broker::Verdict* transaction = nullptr);
  // Of all keys and values written, plus one for each record.
  std::int64_t bytes() const { return bytes_; }

 private:
  broker::Cluster& brokers_;
  std::map<std::string, ProducerKind> kinds_;
  std::int64_t bytes_ = 0;
  std::int64_t null_keys_ = 0;
};

}  // namespace weir::world
