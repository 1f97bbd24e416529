// The small ports, on the real machine.
#pragma once

#include <cstdint>

#include "ports/environment.hpp"
#include "runtime/drop_report.hpp"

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

class RealEffects final : public Effects {
 public:
  std::any call(TaskId /*task*/, const detail::EffectCall& effect) override {
    return effect.perform();
  }
};

// Logs each count of dropped records when it reaches 1, 10, 100 and so on.
class DropLog final : public DropReport {
 public:
  DropLog(const Graph& graph, Logger& logger) : DropReport(graph), logger_(logger) {}

  void log_totals() const;

 private:
  void counted(Cause cause, std::int64_t count) override;

  Logger& logger_;
};

}  // namespace weir
