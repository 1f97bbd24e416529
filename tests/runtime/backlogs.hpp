// Backlogs on several partitions, and the faults to read them under.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "runtime/support.hpp"
#include "weir/random.hpp"

namespace weir::testing_support {

using Records = std::vector<NewRecord<Text, Text>>;

inline Text by_value(const Text& value) { return value.substr(0, 1); }

// In order, with distinct timestamps. The last of the partitions gets none.
inline Records backlog(int size, std::int32_t partitions, std::uint64_t seed, Timestamp from = 0) {
  Random random(seed);
  Records records;
  for (Timestamp time = from; std::ssize(records) < size;) {
    time += 2 * random.between(1, 4);
    records.push_back({"k",
                       Text(1, static_cast<char>('a' + random.below(4))) + std::to_string(time),
                       time,
                       {},
                       static_cast<std::int32_t>(random.between(0, partitions - 2))});
  }
  return records;
}

inline Text value_of(const NewRecord<Text, Text>& record) { return record.value.held.value_or(""); }
inline Timestamp time_of(const NewRecord<Text, Text>& record) {
  return record.timestamp.value_or(0).millis;
}

inline std::multiset<Text> values_in(const ClusterDriver& cluster) {
  std::multiset<Text> values;
  for (const auto& record : cluster.output<Text, Text>("out").read())
    values.insert(record.value.value_or(""));
  return values;
}

// Each seed has its own instances, buffer and fault. `produce` puts one backlog into the log.
inline void in_every_way(const TopologyFactory& topology,
                         const std::function<void(Counting&, std::uint64_t seed)>& produce,
                         const std::function<void(Counting&, std::uint64_t seed)>& check) {
  for (std::uint64_t seed = 0; seed < 24 && !Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Config config;
    if (seed % 2 == 1) config.set("input.buffer.max.bytes", seed % 4 == 1 ? "0" : "9000");
    Counting cluster(4, static_cast<int>(1 + (seed % 3)), config, seed, topology);
    cluster.without_settling([&] {
      if (seed % 5 < 3) cluster.slow("in", 2s, static_cast<std::int32_t>(seed % 5));
      produce(cluster, seed);
      cluster.run(static_cast<std::int64_t>(40 * seed));
      cluster.crash(0, {.disk = seed % 4 < 2 ? DiskFate::lost : DiskFate::kept});
      cluster.start(0);
    });
    check(cluster, seed);
    EXPECT_EQ(cluster.dropped(), 0);
  }
}

}  // namespace weir::testing_support
