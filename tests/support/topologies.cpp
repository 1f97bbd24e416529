#include "support/topologies.hpp"

namespace weir::testing_support {

Topology counts() {
  StreamsBuilder builder;
  builder.stream<std::string, std::string>("in").group_by_key().count("counts").to_stream().to(
      "out");
  return builder.build();
}

Topology final_counts() {
  StreamsBuilder builder;
  builder.stream<std::string, std::string>("in")
      .group_by_key()
      .windowed_by(tumbling(10ms).grace(5ms))
      .count("windows")
      .suppress(until_window_closes().named("final"))
      .to_stream()
      .to("out");
  return builder.build();
}

std::vector<Record> records_in(const sim::Cluster& cluster, const std::string& topic) {
  std::vector<Record> records;
  for (const sim::Partition& partition : cluster.broker().topics.find(topic)->partitions) {
    for (Offset offset = 0; offset < partition.last_stable_offset(); ++offset) {
      if (partition.at(offset).committed()) records.push_back(partition.at(offset).record);
    }
  }
  return records;
}

std::string error_of(const sim::Cluster& cluster, int instance) {
  try {
    if (const auto error = cluster.hosts().at(instance).error()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

}  // namespace weir::testing_support
