#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "weir/metrics.hpp"

struct weir::detail::MetricCell {
  std::atomic<double> value = 0;
  // Only for a histogram.
  std::vector<double> bounds;
  std::vector<std::atomic<std::uint64_t>> counts;
};

namespace weir::metrics {

// For a metric whose cells are kept elsewhere. Throws Error, as making a Counter does.
void reserve_metric_name(Metric::Kind kind, const std::string& name, const std::string& help);

}  // namespace weir::metrics
