#pragma once

#include "operators/operator.hpp"

namespace weir {

// Where a task's input records are decoded.
class Source final : public Operator {
 public:
  explicit Source(const OperatorContext& context);

  void consume(const RecordView& record);

 private:
  void process(const Message& message) override { forward(message); }

  Coder key_;
  Coder value_;
};

}  // namespace weir
