#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "admin/log_reader.hpp"
#include "topology/layout.hpp"
#include "weir/topology.hpp"

namespace weir::admin {

// An application as it stands on a cluster.
class Deployment {
 public:
  using Committed = std::map<TopicPartition, CommittedOffset>;

  // Throws UsageError if an input topic is missing.
  Deployment(Connection& connection, const Topology& topology, const config::Settings& settings);

  const Layout& layout() const { return layout_; }
  // None for a topic that does not exist.
  std::vector<TopicPartition> partitions(const std::string& topic) const;
  // Of all that tasks read, repartition topics too. Those with no offset are left out.
  Committed committed() const;
  // As readable_ranges(), without what a store has left there before it started empty.
  OffsetRanges changelog_ranges(const std::vector<TopicPartition>& changelogs) const;

 private:
  Connection& connection_;
  Layout layout_;
  std::map<std::string, TopicInfo> existing_;
};

}  // namespace weir::admin
