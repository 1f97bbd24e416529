// Finds the records that brokers would refuse while their input record is still being processed. A
// broker's own answer comes too late to tell which input caused it.
#pragma once

#include <cstddef>

#include "operators/operator.hpp"

namespace weir::operators {

// This error goes to the production exception handler, whichever node throws it.
class UnwritableRecord : public Error {
 public:
  using Error::Error;
};

// For a record of that batch_size(). Throws UnwritableRecord.
void require_writable(const Layout& layout, const WriteRules& rules, Outside& outside,
                      TopicId topic, std::size_t size, Timestamp timestamp);

}  // namespace weir::operators
