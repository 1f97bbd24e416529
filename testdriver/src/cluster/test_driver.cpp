#include "weir/test_driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/direct_driver.hpp"
#include "cluster/driver_on_cluster.hpp"

namespace weir {
namespace {

using cluster::on_cluster;

DriverOptions with_one_instance(DriverOptions options) {
  if (options.instances != 1)
    throw Error("a TopologyTestDriver has one instance; a ClusterDriver can have any number");
  const auto& set = options.config.properties();
  if (!set.contains("statestore.cache.max.bytes") && !set.contains("cache.max.bytes.buffering"))
    options.config.set("statestore.cache.max.bytes", "0");
  return options;
}

std::shared_ptr<detail::Driver> first_application(const TopologyFactory& topology,
                                                  const DriverOptions& options) {
  return std::make_shared<cluster::DriverOnCluster>(
      std::make_shared<cluster::DrivenTest>(options.seed), topology, options);
}

std::shared_ptr<detail::Driver> fastest_driver(const TopologyFactory& topology,
                                               const DriverOptions& options) {
  std::shared_ptr<detail::Driver> direct = cluster::try_direct_driver(topology, options);
  return direct ? direct : first_application(topology, options);
}

class InstanceQueries final : public detail::QuerySource {
 public:
  InstanceQueries(std::shared_ptr<detail::Driver> driver, int instance)
      : driver_(std::move(driver)), instance_(instance) {}

  void read(const detail::Query& query, const Found& found) override {
    ask(true, [&](detail::QuerySource& source) { source.read(query, found); });
  }
  std::vector<StoreLocation> locate(const detail::Query& query) override {
    std::vector<StoreLocation> locations;
    ask(false, [&](detail::QuerySource& source) { locations = source.locate(query); });
    return locations;
  }

 private:
  void ask(bool reads, const std::function<void(detail::QuerySource&)>& question) const {
    if (driver_->query(instance_, reads, question)) return;
    throw StoreUnavailable(StoreUnavailable::Reason::not_running,
                           fmt::format("instance {} is not running", instance_));
  }

  std::shared_ptr<detail::Driver> driver_;
  int instance_;
};

}  // namespace

TopologyTestDriver::TopologyTestDriver(const TopologyFactory& topology,
                                       const DriverOptions& options)
    : TopologyTestDriver(fastest_driver(topology, with_one_instance(options))) {}

void TopologyTestDriver::advance_wall_clock(Duration by) { inner_->advance_wall_clock(by); }

void TopologyTestDriver::advance_stream_time(TestTime to) {
  inner_->advance_stream_time(to.millis);
}

Timestamp TopologyTestDriver::wall_clock() const { return inner_->now(); }

std::int64_t TopologyTestDriver::dropped() const { return inner_->dropped(); }

std::vector<std::string> TopologyTestDriver::drop_report() const { return inner_->drop_report(); }

void TopologyTestDriver::inject(const detail::Fault& fault) { inner_->inject(fault); }

std::map<std::string, std::int64_t> TopologyTestDriver::effects(const std::string& name) const {
  return inner_->effects(name);
}

Queries TopologyTestDriver::queries(int instance) const {
  return detail::Access::make<Queries>(std::make_shared<InstanceQueries>(inner_, instance));
}

std::vector<Metric> TopologyTestDriver::metrics(int instance) const {
  return inner_->metrics(instance);
}

std::optional<std::string> TopologyTestDriver::violation() const { return inner_->violation(); }

ClusterDriver::ClusterDriver(const TopologyFactory& topology, const DriverOptions& options)
    : ClusterDriver(first_application(topology, options)) {}

ClusterDriver ClusterDriver::add_application(const TopologyFactory& topology,
                                             const DriverOptions& options) {
  return ClusterDriver(
      std::make_shared<cluster::DriverOnCluster>(on_cluster(*inner_).test, topology, options));
}

void ClusterDriver::upgrade(const TopologyFactory& topology, const Upgrade& how) {
  if (how.instance.value_or(0) < 0) throw Error("instances are numbered from 0");
  on_cluster(*inner_).take(
      step::Upgrade{{topology, how.version, how.rolling, how.instance,
                     on_cluster(*inner_).options().partitions, how.accept_state_loss},
                    how.name});
}

void ClusterDriver::run(std::int64_t events) {
  if (events > 0) on_cluster(*inner_).take(step::Run{events});
}

void ClusterDriver::without_settling(const std::function<void()>& steps) {
  on_cluster(*inner_).test->without_settling(steps);
}

int ClusterDriver::owner_of(const std::string& topic, std::int32_t partition) const {
  const topologies::Application& application = on_cluster(*inner_).application();
  for (const auto& [number, host] : application.hosts()) {
    if (host.state() != topologies::Host::State::running) continue;
    const Layout& layout = application.releases()[host.release()].layout;
    for (const worker::OwnedTask* owned : host.instance()->tasks()) {
      const auto reads = [&, task = owned->task().id()](NodeId source) {
        return layout.input_partition(task, source) == TopicPartition{topic, partition};
      };
      if (std::ranges::any_of(owned->task().inputs(), reads)) return number;
    }
  }
  throw Error(
      fmt::format("no running instance reads partition {} of topic '{}'", partition, topic));
}

}  // namespace weir
