// The two ways in which a TopologyTestDriver runs a topology.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "format/scenario.hpp"
#include "held_log.hpp"
#include "topology/layout.hpp"

namespace weir::conformance {

class Engine {
 public:
  virtual ~Engine() = default;
  virtual const Layout& layout() const = 0;
  // Settles, and throws what stops the instance.
  virtual void produce(const InputRecord& record) = 0;
  // What has been committed since the last call.
  virtual std::vector<Record> read_new(const std::string& topic) = 0;
  virtual std::int64_t dropped() = 0;

  // What it writes to repartition topics goes here, until the runner produces it.
  HeldRecords held;
};

std::unique_ptr<Engine> start_on_cluster(const format::Scenario& scenario);
// Null if the topology needs a cluster.
std::unique_ptr<Engine> start_directly(const format::Scenario& scenario);

}  // namespace weir::conformance
