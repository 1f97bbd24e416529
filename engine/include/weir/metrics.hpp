// Metrics, and how to add your own:
//
//   const weir::Counter refunds("shop_refunds_total", "Refunds that were seen");
//   stream.peek([refunds](const auto&, const auto&) { refunds.add(); });
//
// Yours belong to the process, and show beside Weir's in Application::metrics(). Like Weir's, they
// also count work that is rolled back and done again.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "weir/detail/access.hpp"

namespace weir {

using Labels = std::map<std::string, std::string>;

struct Metric {
  enum class Kind : std::uint8_t { counter, gauge, histogram };
  struct Bucket {
    double bound = 0;
    // How many values were at most the bound. The last bound is infinite.
    std::uint64_t count = 0;
  };

  Kind kind = Kind::counter;
  std::string name;
  std::string help;
  Labels labels;
  // For a histogram, the sum of its values.
  double value = 0;
  std::vector<Bucket> buckets;
};

namespace detail {
struct MetricCell;
}

// Counter, Gauge and Histogram are handles: cheap to copy, and safe from any thread. Handles with
// the same name and labels share a value. A constructor throws Error for a name that Prometheus
// would reject, or that another kind of metric has.
class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const Labels& labels = {});
  // An amount below zero is ignored.
  void add(double amount = 1) const;
  double value() const;

 private:
  friend struct detail::Access;
  explicit Counter(detail::MetricCell& cell) : cell_(&cell) {}

  detail::MetricCell* cell_;
};

class Gauge {
 public:
  Gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  void set(double value) const;
  void add(double amount) const;
  double value() const;

 private:
  friend struct detail::Access;
  explicit Gauge(detail::MetricCell& cell) : cell_(&cell) {}

  detail::MetricCell* cell_;
};

class Histogram {
 public:
  // `bounds` must rise.
  Histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
            const Labels& labels = {});
  void observe(double value) const;

 private:
  detail::MetricCell* cell_;
};

// The metrics that were made with Counter, Gauge and Histogram.
std::vector<Metric> own_metrics();

}  // namespace weir
