#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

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

struct Families {
  std::mutex mutex;
  std::map<std::string, Family> by_name;
};

// Never destroyed, since a thread that was left behind may still count.
Families& families() {
  static auto* const all = new Families();
  return *all;
}

void require_name(const std::string& name, std::string_view what) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  if (!name.empty() && !is_digit(name.front()) && !name.starts_with("__") &&
      std::ranges::all_of(name, is_allowed))
    return;
  throw Error(fmt::format(
      "'{}' cannot name a {}: use letters, digits and '_', and begin with a letter", name, what));
}

// With the mutex held.
Family& family_for(Metric::Kind kind, const std::string& name, const std::string& help,
                   const std::vector<double>& bounds) {
  require_name(name, "metric");
  if (name.starts_with("weir_"))
    throw Error(fmt::format("'{}' cannot name a metric: 'weir_' begins Weir's own", name));
  Family& family = families().by_name.try_emplace(name, Family{kind, help, bounds}).first->second;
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

  const std::scoped_lock lock(families().mutex);
  const auto [cell, is_new] = family_for(kind, name, help, bounds).cells.try_emplace(labels);
  if (is_new && kind == Metric::Kind::histogram) {
    cell->second.bounds = bounds;
    cell->second.bounds.push_back(std::numeric_limits<double>::infinity());
    cell->second.counts = std::vector<std::atomic<std::uint64_t>>(bounds.size() + 1);
  }
  return &cell->second;
}

}  // namespace

void metrics::reserve_metric_name(Metric::Kind kind, const std::string& name, const std::string& help) {
  const std::scoped_lock lock(families().mutex);
  family_for(kind, name, help, {});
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
  const std::scoped_lock lock(families().mutex);
  for (const auto& [name, family] : families().by_name) {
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
