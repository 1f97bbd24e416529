#pragma once

#include <optional>
#include <string>

#include "coordination/messages.hpp"
#include "coordination/publisher.hpp"
#include "support/time.hpp"
#include "topology/layout.hpp"

namespace weir {

// Keeps the instance's report in the log up to date.
class Reporter {
 public:
  Reporter(const Layout& layout, const Ports& ports, std::string instance_name, Build build);

  // `worker` is null while the worker has no name yet.
  Progress step(const WorkerReport* worker);
  // Writes the report again even if nothing has changed, in case its topic was lost.
  void repeat() { repeat_at_ = 0; }

  // What is in the log; null if that is nothing, or unknown.
  const WorkerReport* acknowledged() const {
    return sent_ && publisher_.done() ? &*sent_ : nullptr;
  }
  Timestamp deadline() const { return repeat_at_; }

 private:
  Ports ports_;
  std::string instance_name_;
  Build build_;
  Publisher publisher_;
  std::optional<WorkerReport> sent_;
  Timestamp repeat_at_ = never;
};

}  // namespace weir
