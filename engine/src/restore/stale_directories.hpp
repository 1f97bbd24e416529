#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/time.hpp"
#include "ports/ports.hpp"
#include "shared/control_messages.hpp"

namespace weir::restore {

// The tasks that have data on this disk and an owner elsewhere. Each is kept for a while, in case
// it comes back.
class StaleDirectories {
 public:
  StaleDirectories(const Ports& ports, Duration delay) : ports_(ports), delay_(delay) {}

  void follow(const std::set<TaskId>& elsewhere);
  // By the steady clock.
  Timestamp deadline() const;
  // A task whose delay is over. It is then forgotten until the next plan.
  std::optional<TaskId> take_due();

 private:
  Ports ports_;
  Duration delay_;
  std::map<TaskId, Timestamp> due_at_;
};

}  // namespace weir::restore
