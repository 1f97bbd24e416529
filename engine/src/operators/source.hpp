#pragma once

#include "operators/operator.hpp"

namespace weir::operators {

// Where a task's input records are decoded.
class Source final : public Operator {
 public:
  explicit Source(const OperatorContext& context);

  // Decodes the record, and gives its time. That has no other effect, so after an UnreadRecord it
  // can be called again.
  Timestamp read(const RecordView& record, std::int32_t partition, Timestamp partition_time);
  // Sends on the record that was read last, which must still be there.
  void deliver(const RecordView& record);

 private:
  void process(const Message& message) override { forward(message); }
  void decode_message(const RecordView& record);

  Coder key_;
  Coder value_;
  Origin origin_;
  Message message_;
  // Why the record that was read last is to be skipped, if it is.
  std::optional<CaughtError> undecodable_;
};

}  // namespace weir::operators
