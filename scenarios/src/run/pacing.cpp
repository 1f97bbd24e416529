#include "run/pacing.hpp"

#include <algorithm>

namespace weir::run {
namespace {

Timestamp paced_time(const InputRecord& record, const Layout& layout) {
  const auto topic = std::ranges::find(layout.topics(), record.topic, &TopicLayout::name);
  return topic != layout.topics().end() && topic->global ? no_timestamp
                                                         : record.timestamp.value_or(no_timestamp);
}

}  // namespace

Timestamp first_paced_time(const format::Scenario& scenario, const Layout& layout) {
  for (const format::Step& step : scenario.steps) {
    const auto* produce = std::get_if<step::Produce>(&step.action);
    if (produce == nullptr || produce->aborted) continue;
    for (const InputRecord& record : produce->records) {
      if (const Timestamp time = paced_time(record, layout); time >= 0) return time;
    }
  }
  return 0;
}

void produce_paced(topologies::Cluster& cluster, std::span<const InputRecord> records) {
  for (const InputRecord& record : records) {
    const Timestamp time = paced_time(record, cluster.layout());
    if (time > cluster.now()) cluster.advance(Duration(time - cluster.now()));
    cluster.produce(record);
  }
}

}  // namespace weir::run
