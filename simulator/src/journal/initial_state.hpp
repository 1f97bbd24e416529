#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "broker/cluster.hpp"
#include "config/settings.hpp"
#include "state/committed_values.hpp"
#include "topology/layout.hpp"

namespace weir::journal {

// What an application had done before a simulation begins. Names are the topology's own.
struct InitialState {
  using Place = std::pair<std::string, std::int32_t>;

  // By store and partition.
  std::map<Place, std::vector<Record>> changelogs;
  // By a source's topic and partition: the text that was committed with its offset.
  std::map<Place, std::string> metadata;

  const std::vector<Record>& changelog_of(const Layout& layout, TaskId task, StoreId store) const;
  state::OffsetMetadata metadata_of(const Layout& layout, TaskId task, NodeId source) const;
};

// Puts the state where the application's instances will look for it. Throws Error for a partition
// that no task has.
void write_initial_state(const InitialState& initial_state, const Layout& layout,
                         const config::Settings& settings, broker::Cluster& brokers);

}  // namespace weir::journal
