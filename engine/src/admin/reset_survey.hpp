// Finding out what a reset has to do. Nothing here changes the cluster.
#pragma once

#include <string>
#include <vector>

#include "admin/application_reset.hpp"
#include "admin/connection.hpp"
#include "weir/topology.hpp"

namespace weir::admin {

struct Rewind {
  TopicPartition partition;
  Offset offset = 0;
  // How that offset came to be chosen.
  std::string reason;
};

struct ResetPlan {
  // Workers that may have left a transaction open.
  std::vector<std::string> workers;
  std::vector<Rewind> rewinds;
  // The internal topics that exist, and those of their partitions that the group reads.
  std::vector<std::string> internal_topics;
  std::vector<TopicPartition> internal_inputs;
  // What the reset leaves as it is, though one might expect otherwise.
  std::vector<std::string> notes;
};

// Throws Error, with the members' names, if the application's group has any.
void require_stopped(Connection& connection, const config::Settings& settings);

ResetPlan plan_reset(Connection& connection, const Topology& topology,
                     const config::Settings& settings, const Destination& destination);

}  // namespace weir::admin
