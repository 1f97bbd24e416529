// The small ports, on the real machine.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "ports/environment.hpp"
#include "ports/observer.hpp"

namespace weir {

class SystemClock final : public Clock {
 public:
  Timestamp wall() override;
  Timestamp steady() override;
};

class SystemEntropy final : public Entropy {
 public:
  std::uint64_t next() override;
};

class StderrLogger final : public Logger {
 public:
  void write(Severity severity, std::string_view message) override;
};

// Counts dropped records by node and reason, and logs each count when it reaches 1, 10, 100 and so
// on.
class DropLog final : public Observer {
 public:
  DropLog(const Graph& graph, Logger& logger) : graph_(graph), logger_(logger) {}

  void dropped(TaskId task, NodeId node, DropReason reason) override;
  void dropped_from_global(NodeId node, DropReason reason, std::int32_t /*partition*/,
                           Offset /*offset*/) override {
    dropped({}, node, reason);
  }
  void log_totals() const;

 private:
  void log(NodeId node, DropReason reason, std::int64_t count, std::string_view when) const;

  const Graph& graph_;
  Logger& logger_;
  std::map<std::pair<NodeId, DropReason>, std::int64_t> counts_;
};

}  // namespace weir
