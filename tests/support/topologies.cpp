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

std::vector<Record> records_in(const topologies::Application& cluster, const std::string& topic) {
  std::vector<const broker::LogEntry*> entries;
  for (const broker::Partition* log : cluster.brokers().topics.history(topic)) {
    for (Offset offset = 0; offset < log->last_stable_offset(); ++offset) {
      if (log->at(offset).committed()) entries.push_back(&log->at(offset));
    }
  }
  // A key moves when its topic gains partitions.
  std::ranges::sort(entries, {}, &broker::LogEntry::written_as);
  std::vector<Record> records;
  records.reserve(entries.size());
  for (const broker::LogEntry* entry : entries) records.push_back(entry->record);
  return records;
}

std::string error_of(const topologies::Application& cluster, int instance) {
  try {
    if (const auto error = cluster.hosts().at(instance).error()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

}  // namespace weir::testing_support
