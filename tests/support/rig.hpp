// A topology on a simulated cluster, driven record by record.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/topologies.hpp"
#include "weir/checks.hpp"

namespace weir::testing_support {

using Text = std::string;
using MaybeText = std::optional<Text>;
using Wiring = std::function<void(StreamsBuilder&)>;

TopologyFactory topology_of(const Wiring& build);
// The message of the TopologyError that building throws.
Text refusal(const Wiring& build);

// Runs one instance under exactly-once with the cache off, unless `config` says otherwise. When it
// goes, it checks the built-in properties, and that no error has gone unseen.
class Rig {
 public:
  using Partitions = std::map<Text, std::int32_t>;

  explicit Rig(const TopologyFactory& topology, const Config& config = {},
               const Partitions& partitions = {});
  explicit Rig(const Wiring& build, const Config& config = {}, const Partitions& partitions = {})
      : Rig(topology_of(build), config, partitions) {}
  ~Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  // Each of these settles.
  void send(const Text& topic, const MaybeText& key, const MaybeText& value,
            Timestamp timestamp = 0);
  void send(const std::vector<InputRecord>& records);
  void wait(Duration wall_clock);
  void advance_stream_time(Timestamp to);
  void crash_and_restart(DiskFate disk = DiskFate::lost);

  // The topic's new records, partition by partition, as "key=value@time".
  std::vector<Text> take(const Text& topic = "out");
  std::int64_t dropped() const { return cluster_.journal().committed_drops(); }
  // Why the instance has stopped, or nothing.
  Text error();
  // The first property that fails, or nothing.
  Text violation();
  LoneApplication& cluster() { return cluster_; }
  Checks& checks() { return checks_; }

 private:
  LoneApplication cluster_;
  std::map<TopicPartition, Offset> taken_;
  Checks checks_;
  bool judged_ = false;
};

// The last value of each key that is not deleted.
std::map<Text, Text> table_in(const topologies::Application& cluster, const Text& topic);

}  // namespace weir::testing_support
