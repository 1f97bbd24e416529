#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "coordination/messages.hpp"
#include "ports/ports.hpp"
#include "support/progress.hpp"
#include "topology/layout.hpp"

namespace weir {

// An instance's copy of the three control topics, which it reads from their start.
class ControlFeed {
 public:
  ControlFeed(const Layout& layout, const Ports& ports, const std::string& client_name);

  Progress step();

  // Null until one has been read.
  const Plan* plan() const { return plan_ ? &*plan_ : nullptr; }
  // By instance, dead ones included.
  const std::map<std::string, Report>& reports() const { return reports_; }
  // By offset.
  const std::map<Offset, Advance>& advances() const { return advances_; }

  bool has_read(TopicRole topic, Offset end) const;
  // Grows with each message read.
  std::uint64_t changes() const { return changes_; }

 private:
  struct Topic {
    TopicRole role;
    TopicPartition partition;
    std::unique_ptr<PartitionReader> reader;
  };

  Progress read(Topic& topic);
  Progress open(Topic& topic);
  void apply(TopicRole role, const RecordView& record);

  Ports ports_;
  std::unique_ptr<Consumer> consumer_;
  std::array<Topic, 3> topics_;
  std::optional<Plan> plan_;
  std::map<std::string, Report> reports_;
  std::map<Offset, Advance> advances_;
  std::uint64_t changes_ = 0;
};

}  // namespace weir
