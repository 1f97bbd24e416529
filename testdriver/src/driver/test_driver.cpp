#include "weir/test_driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/driver.hpp"

namespace weir {
namespace {

DriverOptions with_one_instance(DriverOptions options) {
  if (options.instances != 1)
    throw Error("a TopologyTestDriver has one instance; a ClusterDriver can have any number");
  const auto& set = options.config.properties();
  if (!set.contains("statestore.cache.max.bytes") && !set.contains("cache.max.bytes.buffering"))
    options.config.set("statestore.cache.max.bytes", "0");
  return options;
}

}  // namespace

TopologyTestDriver::TopologyTestDriver(const TopologyFactory& topology,
                                       const DriverOptions& options)
    : TopologyTestDriver(topology, with_one_instance(options), AnyInstances()) {}

TopologyTestDriver::TopologyTestDriver(const TopologyFactory& topology,
                                       const DriverOptions& options, AnyInstances /*tag*/)
    : driver_(std::make_shared<detail::Driver>(topology, options)) {}

void TopologyTestDriver::advance_wall_clock(Duration by) {
  if (by.count() < 0) throw Error("the wall clock cannot go back");
  driver_->take(step::Advance{by});
}

void TopologyTestDriver::advance_stream_time(TestTime to) {
  driver_->take(step::AdvanceStreamTime{to.millis});
}

Timestamp TopologyTestDriver::wall_clock() const { return driver_->cluster().now(); }

std::int64_t TopologyTestDriver::dropped() const {
  return driver_->cluster().journal().committed_drops();
}

std::optional<std::string> TopologyTestDriver::violation() const { return driver_->violation(); }

void ClusterDriver::crash(int instance, const Crash& how) {
  driver().take(step::Crash{instance, how.at, how.disk});
}
void ClusterDriver::pause(int instance, FaultPoint at) { driver().take(step::Pause{instance, at}); }
void ClusterDriver::resume(int instance) { driver().take(step::Resume{instance}); }
void ClusterDriver::stop(int instance) { driver().take(step::Stop{instance}); }
void ClusterDriver::start(int instance) { driver().take(step::Start{instance}); }
void ClusterDriver::rebalance() { driver().take(step::Rebalance{}); }
void ClusterDriver::compact() { driver().take(step::Compact{}); }

void ClusterDriver::run(std::int64_t events) {
  if (events > 0) driver().take(step::Run{events});
}

void ClusterDriver::without_settling(const std::function<void()>& steps) {
  driver().without_settling(steps);
}

int ClusterDriver::owner_of(const std::string& topic, std::int32_t partition) const {
  const sim::Cluster& cluster = driver().cluster();
  for (const auto& [number, host] : cluster.hosts()) {
    if (host.state() != sim::Host::State::running || host.instance()->tasks() == nullptr) continue;
    for (const auto& [id, owned] : host.instance()->tasks()->all()) {
      const auto reads = [&, task = id](NodeId source) {
        return cluster.layout().input_partition(task, source) == TopicPartition{topic, partition};
      };
      if (std::ranges::any_of(owned->task().inputs(), reads)) return number;
    }
  }
  throw Error(
      fmt::format("no running instance reads partition {} of topic '{}'", partition, topic));
}

}  // namespace weir
