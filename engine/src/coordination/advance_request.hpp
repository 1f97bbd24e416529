#pragma once

#include "coordination/topics/publisher.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

// Asks every task of an application to move its stream time, after the input that is in the log
// now. It needs no running instance, only the topics.
class AdvanceRequest {
 public:
  AdvanceRequest(const Layout& layout, Log& log, Clock& clock, Timestamp time);

  Progress step();
  bool done() const { return published_ && publisher_.done(); }

 private:
  const Layout& layout_;
  Log& log_;
  Timestamp time_;
  Publisher publisher_;
  bool published_ = false;
};

}  // namespace weir::coordination
