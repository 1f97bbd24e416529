#include "support/rig.hpp"

#include <gtest/gtest.h>

#include "checkers/checkers.hpp"
#include "support/errors.hpp"

namespace weir::testing_support {
namespace {

Config with_defaults(const Config& config) {
  Config all{{"processing.guarantee", "exactly_once_v2"}, {"statestore.cache.max.bytes", "0"}};
  for (const auto& [name, value] : config.properties()) all.set(name, value);
  return all;
}

Text as_it_is(std::optional<BytesView> bytes, const Format& /*format*/) {
  return Text(bytes.value_or("null"));
}

}  // namespace

TopologyFactory topology_of(const Wiring& build) {
  return [build] {
    StreamsBuilder builder;
    build(builder);
    return builder.build();
  };
}

Text refusal(const Wiring& build) {
  return message_of<TopologyError>([&] { topology_of(build)(); });
}

Rig::Rig(const TopologyFactory& topology, const Config& config, const Partitions& partitions)
    : cluster_({.topology = topology, .config = with_defaults(config), .partitions = partitions}) {
  cluster_.start(0);
  cluster_.settle();
}

Rig::~Rig() {
  if (judged_) return;
  EXPECT_EQ(error(), "");
  EXPECT_EQ(violation(), "");
}

void Rig::send(const Text& topic, const MaybeText& key, const MaybeText& value,
               Timestamp timestamp) {
  send({{topic, key, value, timestamp}});
}

void Rig::send(const std::vector<InputRecord>& records) {
  for (const InputRecord& record : records) cluster_.produce(record);
  cluster_.settle();
}

void Rig::wait(Duration wall_clock) {
  cluster_.advance(wall_clock);
  cluster_.settle();
}

void Rig::advance_stream_time(Timestamp to) {
  cluster_.advance_stream_time(to);
  cluster_.settle();
}

void Rig::crash_and_restart(DiskFate disk) {
  cluster_.inject(0, {.kind = faults::Kind::crash, .disk = disk});
  cluster_.start(0);
  cluster_.settle();
}

std::vector<Text> Rig::take(const Text& topic) {
  std::vector<Text> shown;
  for (const broker::Partition& log : cluster_.brokers().topics.find(topic)->partitions) {
    for (Offset& offset = taken_[log.name()]; offset < log.last_stable_offset(); ++offset) {
      const Record& record = log.at(offset).record;
      if (!log.at(offset).committed()) continue;
      shown.push_back(record.key.value_or("null") + "=" + record.value.value_or("null") + "@" +
                      std::to_string(record.timestamp));
    }
  }
  return shown;
}

Text Rig::error() {
  Text error = error_of(cluster_, 0);
  judged_ = judged_ || !error.empty();
  return error;
}

Text Rig::violation() {
  const checkers::Findings findings =
      checkers::check_properties(checkers::evidence_from(cluster_, as_it_is, checks_));
  const std::optional<checkers::Failure>& found = findings.failure();
  judged_ = judged_ || found.has_value();
  return found ? found->property + ": " + found->message : "";
}

std::map<Text, Text> table_in(const topologies::Application& cluster, const Text& topic) {
  std::map<Text, Text> table;
  for (const Record& record : records_in(cluster, topic)) {
    if (record.value) {
      table[record.key.value_or("null")] = *record.value;
    } else {
      table.erase(record.key.value_or("null"));
    }
  }
  return table;
}

}  // namespace weir::testing_support
