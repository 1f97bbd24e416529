// Finds the records that brokers would refuse while the node that made them still has its input in
// hand. When a broker's own answer comes, the task has long moved on.
#pragma once

#include <cstddef>

#include "operators/operator.hpp"

namespace weir::operators {

// It goes to the production exception handler, whichever node throws it.
class UnwritableRecord : public Error {
 public:
  using Error::Error;
};

// For a record of that batch_size(). Throws UnwritableRecord.
void require_writable(const Layout& layout, const WriteRules& rules, Outside& outside,
                      TopicId topic, std::size_t size, Timestamp timestamp);

}  // namespace weir::operators
