// What drivers and scenario files share, so that a saved file does just what its driver did.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/seen_record.hpp"
#include "cluster/steps.hpp"
#include "topologies/cluster.hpp"

namespace weir::cluster {

// Instance 0 settles alone first, so that it has a task whatever the seed.
void start_instances(topologies::Cluster& cluster, int count);

// `label` lets the caller know a fault again.
void perform(topologies::Cluster& cluster, const step::Produce& produce, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Advance& advance, std::size_t label);
void perform(topologies::Cluster& cluster, const step::AdvanceStreamTime& advance,
             std::size_t label);
void perform(topologies::Cluster& cluster, const step::Inject& inject, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Resume& resume, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Reconnect& reconnect, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Start& start, std::size_t label);
void perform(topologies::Cluster& cluster, const step::SlowWork& cost, std::size_t label);
void perform(topologies::Cluster& cluster, const step::SkewClock& skew, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Outage& outage, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Slow& slow, std::size_t label);
void perform(topologies::Cluster& cluster, const step::FailEffect& fail, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Operation& operation, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Rewind& rewind, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Run& run, std::size_t label);
void perform(topologies::Cluster& cluster, const step::Upgrade& upgrade, std::size_t label);

struct PlacedRecord {
  Record record;
  std::int32_t partition = 0;
};

// By partition: the next offset, and LogEntry::written_as of the last record.
using ReadPosition = std::map<std::int32_t, std::pair<Offset, std::uint64_t>>;

// What a read_committed reader that kept up would have got, in the order written. It lasts as long
// as the cluster. `from` moves past it.
std::vector<SeenRecord> read_topic(const topologies::Cluster& cluster, const std::string& topic,
                                   ReadPosition& from);
// The unexpired content of all partitions. Throws InvalidStep for a store that cannot be read.
std::vector<PlacedRecord> read_store(const topologies::Cluster& cluster, const std::string& store);

std::vector<SeenRecord> views_of(const std::vector<PlacedRecord>& records);

}  // namespace weir::cluster
