#pragma once

#include <memory>
#include <string>

#include "base/time.hpp"
#include "coordination/topics/publisher.hpp"
#include "shared/control_messages.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

// Keeps the instance's report in the log up to date.
class Reporter {
 public:
  Reporter(const Layout& layout, const Ports& ports, std::string instance_name);

  // The reporter fills in Report::stored itself.
  void update(const shared::Report& report);
  Progress step();
  // Writes the report again even if nothing has changed, in case its topic was lost.
  void repeat() { repeat_at_ = 0; }

  // The last report that is in the log, or null.
  const std::shared_ptr<const shared::Report>& acknowledged() const { return acknowledged_; }
  Timestamp deadline() const { return repeat_at_; }

 private:
  Ports ports_;
  std::string instance_name_;
  Publisher publisher_;
  std::shared_ptr<const shared::Report> wanted_;
  std::shared_ptr<const shared::Report> sent_;
  std::shared_ptr<const shared::Report> acknowledged_;
  // The last one sent, with Report::stored. Kept for its memory.
  shared::Report complete_;
  Timestamp repeat_at_ = never;
};

}  // namespace weir::coordination
