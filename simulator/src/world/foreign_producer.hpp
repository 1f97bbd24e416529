#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "broker/broker.hpp"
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

// Whatever writes the application's input. No fault strikes it. Throws InvalidStep.
class ForeignProducer {
 public:
  ForeignProducer(broker::Broker& broker, std::map<std::string, ProducerKind> kinds)
      : broker_(broker), kinds_(std::move(kinds)) {}

  // Returns the log that now ends with the record.
  broker::Partition& append(const InputRecord& input, const broker::Verdict* transaction = nullptr);
  void append_aborted(std::span<const InputRecord> inputs);
  // With one more for each record.
  std::int64_t bytes() const { return bytes_; }

 private:
  broker::Broker& broker_;
  std::map<std::string, ProducerKind> kinds_;
  std::int64_t bytes_ = 0;
  std::int64_t null_keys_ = 0;
};

}  // namespace weir::world
