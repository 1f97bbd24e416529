#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/guarded.hpp"
#include "base/names.hpp"
#include "metrics/metric_cell.hpp"
#include "weir/errors.hpp"

namespace weir {

namespace {

struct Family {
  Metric::Kind kind = Metric::Kind::counter;
  std::string help;
  std::vector<double> bounds;
  std::map<Labels, detail::MetricCell> cells;
};

using Families = std::map<std::string, Family>;

// Never destroyed, since a thread that was left behind may still count.
Guarded<Families>::Locked lock_families() {
  static const auto* const all = new Guarded<Families>();
  return all->lock();
}

void require_name(const std::string& name, std::string_view what) {
  if (is_identifier(name) && !name.starts_with("__")) return;
  throw Error(fmt::format(
      "'{}' cannot name a {}: use letters, digits and '_', and begin with a letter", name, what));
}

Family& family_for(Families& families, Metric::Kind kind, const std::string& name,
                   const std::string& help, const std::vector<double>& bounds) {
  require_name(name, "metric");
  if (name.starts_with("weir_"))
    throw Error(fmt::format("'{}' cannot name a metric: 'weir_' begins Weir's own", name));
  Family& family = families.try_emplace(name, Family{kind, help, bounds}).first->second;
  if (family.kind != kind || family.bounds != bounds)
    throw Error(
        fmt::format("there is a metric '{}' already, of another kind or with other bounds", name));
  return family;
}

detail::MetricCell* cell_for(Metric::Kind kind, const std::string& name, const std::string& help,
                             const Labels& labels, const std::vector<double>& bounds = {}) {
  for (const auto& [label, value] : labels) require_name(label, "label");
  if (kind == Metric::Kind::histogram && labels.contains("le"))
    throw Error(fmt::format("histogram '{}' cannot have the label 'le'", name));
  const auto is_finite = [](double bound) { return std::isfinite(bound); };
  if (!std::ranges::all_of(bounds, is_finite) ||
      std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end())
    throw Error(fmt::format("the bounds of histogram '{}' must be finite, and rise", name));

  const auto families = lock_families();
  const auto [cell, is_new] =
      family_for(*families, kind, name, help, bounds).cells.try_emplace(labels);
  if (is_new && kind == Metric::Kind::histogram) {
    cell->second.bounds = bounds;
    cell->second.bounds.push_back(std::numeric_limits<double>::infinity());
    cell->second.counts = std::vector<std::atomic<std::uint64_t>>(bounds.size() + 1);
  }
  return &cell->second;
}

}  // namespace

void metrics::reserve_metric_name(Metric::Kind kind, const std::string& name,
                                  const std::string& help) {
  family_for(*lock_families(), kind, name, help, {});
}

Counter::Counter(const std::string& name, const std::string& help, const Labels& labels)
    : cell_(cell_for(Metric::Kind::counter, name, help, labels)) {}

void Counter::add(double amount) const {
  if (amount > 0) cell_->value += amount;
}

double Counter::value() const { return cell_->value; }

Gauge::Gauge(const std::string& name, const std::string& help, const Labels& labels)
    : cell_(cell_for(Metric::Kind::gauge, name, help, labels)) {}

void Gauge::set(double value) const { cell_->value = value; }
void Gauge::add(double amount) const { cell_->value += amount; }
double Gauge::value() const { return cell_->value; }

Histogram::Histogram(const std::string& name, const std::string& help,
                     const std::vector<double>& bounds, const Labels& labels)
    : cell_(cell_for(Metric::Kind::histogram, name, help, labels, bounds)) {}

void Histogram::observe(double value) const {
  if (std::isnan(value)) return;
  const auto bucket = std::ranges::lower_bound(cell_->bounds, value) - cell_->bounds.begin();
  ++cell_->counts[static_cast<std::size_t>(bucket)];
  cell_->value += value;
}

std::vector<Metric> own_metrics() {
  std::vector<Metric> metrics;
  const auto families = lock_families();
  for (const auto& [name, family] : *families) {
    for (const auto& [labels, cell] : family.cells) {
      Metric& metric =
          metrics.emplace_back(Metric{family.kind, name, family.help, labels, cell.value});
      std::uint64_t so_far = 0;
      for (std::size_t i = 0; i < cell.bounds.size(); ++i)
        metric.buckets.push_back({cell.bounds[i], so_far += cell.counts[i]});
    }
  }
  return metrics;
}

}  // namespace weir
