// A driver on a counting topology, and ways to read its instances' metrics.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "support/topologies.hpp"
#include "weir/test_driver.hpp"

namespace weir::testing_support {

using Text = std::string;

// Over all series of that name which have those labels.
inline double total(const std::vector<Metric>& metrics, const Text& name,
                    const Labels& labels = {}) {
  double sum = 0;
  for (const Metric& metric : metrics) {
    if (metric.name == name && std::ranges::includes(metric.labels, labels)) sum += metric.value;
  }
  return sum;
}

inline Config with(Config base, const Config& more) {
  for (const auto& [name, value] : more.properties()) base.set(name, value);
  return base;
}

// Under exactly-once. When it goes, it checks the built-in properties.
class Counting : public ClusterDriver {
 public:
  Counting(std::int32_t partitions, int instances, const Config& config = {},
           std::uint64_t seed = 0, const TopologyFactory& topology = testing_support::counts)
      : ClusterDriver(topology, {.partitions = partitions,
                                 .instances = instances,
                                 .config = with(exactly_once(), config),
                                 .seed = seed}) {}
  ~Counting() { EXPECT_EQ(violation(), std::nullopt); }
  Counting(const Counting&) = delete;
  Counting& operator=(const Counting&) = delete;

  void send(const Text& key, Timestamp time = 1) const {
    input<Text, Text>("in").pipe(key, "v", Duration(time));
  }
  // One record for each of "0", "1" and so on.
  void send_keys(int count) {
    without_settling([&] {
      for (int key = 0; key < count; ++key) send(std::to_string(key));
    });
  }
  KeyValueView<Text, std::int64_t> counts(int instance, const QueryOptions& options = {}) const {
    return queries(instance).key_value<Text, std::int64_t>("counts", options);
  }
  double metric(int instance, const Text& name, const Labels& labels = {}) const {
    return total(metrics(instance), name, labels);
  }
  double tasks_on(int instance) const { return metric(instance, "weir_task_running"); }
  double restored(int instance, const Text& role = "active") const {
    return metric(instance, "weir_restored_records_total", {{"role", role}});
  }
};

}  // namespace weir::testing_support
