#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "ports/ports.hpp"
#include "support/progress.hpp"
#include "topology/layout.hpp"
#include "weir/topology.hpp"

namespace weir {

// The cluster has not answered for startup.timeout.ms.
class StartupTimeout : public Error {
 public:
  using Error::Error;
};

// Finds a topology's topics on the cluster, creates the internal ones that are missing, and checks
// those that exist. Throws TopologyError for a topic that does not fit, and StartupTimeout.
class TopicSetup {
 public:
  TopicSetup(Topology topology, const Settings& settings, Log& log, Clock& clock, Logger& logger);

  Progress step();
  Timestamp deadline() const { return give_up_at_; }
  bool done() const { return state_ == State::done; }
  // Once done().
  const Layout& layout() const { return *layout_; }

 private:
  enum class State : std::uint8_t { finding_external, finding_internal, creating, checking, done };

  Status advance();
  Status find_external();
  Status find_internal();
  Status create();
  Status check();
  Status correct_config(const TopicLayout& topic, TopicConfig& config);

  Topology topology_;
  const Settings& settings_;
  Admin& admin_;
  Clock& clock_;
  Logger& logger_;
  State state_ = State::finding_external;
  Timestamp give_up_at_;
  std::unique_ptr<Layout> layout_;
  std::vector<TopicId> to_create_;
  bool created_ = false;
  TopicId next_to_check_ = 0;
};

}  // namespace weir
