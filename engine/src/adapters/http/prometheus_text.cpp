#include <absl/strings/str_replace.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "weir/monitoring.hpp"

namespace weir {
namespace {

prometheus::MetricType type_of(Metric::Kind kind) {
  if (kind == Metric::Kind::counter) return prometheus::MetricType::Counter;
  return kind == Metric::Kind::gauge ? prometheus::MetricType::Gauge
                                     : prometheus::MetricType::Histogram;
}

// The serializer escapes label values, but not this.
std::string escaped_help(const std::string& help) {
  return absl::StrReplaceAll(help, {{"\\", "\\\\"}, {"\n", "\\n"}});
}

prometheus::ClientMetric sample_of(const Metric& metric) {
  prometheus::ClientMetric sample;
  for (const auto& [name, value] : metric.labels) sample.label.push_back({name, value});
  sample.counter.value = sample.gauge.value = sample.histogram.sample_sum = metric.value;
  for (const Metric::Bucket& bucket : metric.buckets) {
    sample.histogram.bucket.push_back({bucket.count, bucket.bound});
    sample.histogram.sample_count = bucket.count;
  }
  return sample;
}

}  // namespace

std::string prometheus_text(std::span<const Metric> metrics) {
  std::map<std::string, std::size_t> places;
  std::vector<prometheus::MetricFamily> families;
  for (const Metric& metric : metrics) {
    const auto [place, is_new] = places.try_emplace(metric.name, families.size());
    if (is_new) families.push_back({metric.name, escaped_help(metric.help), type_of(metric.kind)});
    families[place->second].metric.push_back(sample_of(metric));
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace weir
