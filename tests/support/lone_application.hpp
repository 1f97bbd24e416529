// One application in a world of its own, with nothing done for the test: no instance is started,
// and nothing settles until the test says so.
#pragma once

#include <map>
#include <string>

#include "checkers/checkers.hpp"
#include "cluster/driver_on_cluster.hpp"

namespace weir::testing_support {

class LoneApplication : public world::World {
 public:
  struct Options {
    TopologyFactory topology;
    Config config;
    // One each by default.
    std::map<std::string, std::int32_t> partitions;
    std::uint64_t seed = 0;
    disk::DiskFactory disks = disk::make_memory_disk;
    topologies::LogDecorator decorate_log;
    std::function<Listeners(int)> listeners;
    journal::RunLimits limits;
    kernel::Trace::Reader trace;
  };

  explicit LoneApplication(const Options& options)
      : World(options.seed, {.all = options.trace}),
        all_(*this, options.limits),
        own_(all_.add(own_part_of(options))) {}

  // NOLINTNEXTLINE(google-explicit-constructor): the checkers take it as what it holds
  operator const topologies::Application&() const { return own_; }

  using World::inject;
  void inject(int instance, faults::Fault fault) {
    fault.instance = instance;
    inject(fault);
  }
  void start(int instance) { own_.start(instance); }
  void stop(int instance) { inject({faults::Kind::stop, instance}); }
  void resume(int instance) { inject({faults::Kind::resume, instance}); }
  void reconnect(int instance) { inject({faults::Kind::reconnect, instance}); }
  void rebalance() { inject({faults::Kind::rebalance}); }
  void compact() { inject({faults::Kind::compact}); }
  void advance_stream_time(Timestamp to) { own_.advance_stream_time(to); }
  void upgrade(const topologies::Upgrade& how) { own_.upgrade(how); }

  topologies::Host::State state(int instance) const { return own_.state(instance); }
  const std::map<int, topologies::Host>& hosts() const { return own_.hosts(); }
  std::vector<const task::Task*> running_tasks() const {
    return checkers::evidence_from(own_, {}, {}).running;
  }
  const Layout& layout() const { return own_.layout(); }
  const config::Settings& settings() const { return own_.settings(); }
  const TopologyFactory& topology() const { return own_.topology(); }
  const journal::Journal& journal() const { return own_.journal(); }
  const std::vector<std::string>& warnings() const { return own_.warnings(); }

 private:
  static topologies::ApplicationOptions own_part_of(const Options& options) {
    topologies::ApplicationOptions own{
        options.topology,     options.config,   {}, {}, options.disks,
        options.decorate_log, options.listeners};
    for (const auto& [topic, count] : options.partitions) own.topics[topic].partitions = count;
    return own;
  }

  topologies::Applications all_;
  topologies::Application& own_;
};

// What a test's driver drives.
inline const topologies::Application& application_of(const ClusterDriver& driver) {
  return cluster::on_cluster(*detail::Access::inner(driver)).application();
}

}  // namespace weir::testing_support
