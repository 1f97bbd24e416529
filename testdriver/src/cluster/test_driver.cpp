#include "weir/test_driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/driver.hpp"
#include "cluster/drops.hpp"
#include "cluster/reading.hpp"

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

std::shared_ptr<detail::Driver> first_application(const TopologyFactory& topology,
                                                  const DriverOptions& options) {
  return std::make_shared<detail::Driver>(std::make_shared<cluster::DrivenTest>(options.seed),
                                          topology, options);
}

// Null if it is down.
const instance::Instance* instance_of(const detail::Driver& driver, int number) {
  const auto host = driver.application().hosts().find(number);
  return host == driver.application().hosts().end() ? nullptr : host->second.instance();
}

class InstanceQueries final : public detail::QuerySource {
 public:
  InstanceQueries(std::shared_ptr<detail::Driver> driver, int instance)
      : driver_(std::move(driver)), instance_(instance) {}

  void read(const detail::Query& query, const Found& found) override {
    driver_->take(cluster::DrivenTest::Lease{instance_});
    source().read(query, found);
  }
  std::vector<StoreLocation> locate(const detail::Query& query) override {
    return source().locate(query);
  }

 private:
  detail::QuerySource& source() const {
    if (const instance::Instance* instance = instance_of(*driver_, instance_))
      return instance->queries();
    throw StoreUnavailable(StoreUnavailable::Reason::not_running,
                           fmt::format("instance {} is not running", instance_));
  }

  std::shared_ptr<detail::Driver> driver_;
  int instance_;
};

}  // namespace

TopologyTestDriver::TopologyTestDriver(const TopologyFactory& topology,
                                       const DriverOptions& options)
    : TopologyTestDriver(first_application(topology, with_one_instance(options))) {}

void TopologyTestDriver::advance_wall_clock(Duration by) { inner_->take(step::Advance{by}); }

void TopologyTestDriver::advance_stream_time(TestTime to) {
  inner_->take(step::AdvanceStreamTime{to.millis});
}

Timestamp TopologyTestDriver::wall_clock() const { return inner_->application().world().now(); }

std::int64_t TopologyTestDriver::dropped() const { return detail::drops_of(inner_->results); }

std::vector<std::string> TopologyTestDriver::drop_report() const {
  return cluster::report_drops(inner_->application(), cluster::print_plainly);
}

void TopologyTestDriver::inject(const detail::Fault& fault) { inner_->take(fault); }

std::map<std::string, std::int64_t> TopologyTestDriver::effects(const std::string& name) const {
  return detail::effects_of(inner_->results, name);
}

Queries TopologyTestDriver::queries(int instance) const {
  return detail::Access::make<Queries>(std::make_shared<InstanceQueries>(inner_, instance));
}

std::vector<Metric> TopologyTestDriver::metrics(int instance) const {
  const instance::Instance* found = instance_of(*inner_, instance);
  return found == nullptr ? std::vector<Metric>() : found->metrics();
}

std::optional<std::string> TopologyTestDriver::violation() const {
  return inner_->test->violation();
}

ClusterDriver::ClusterDriver(const TopologyFactory& topology, const DriverOptions& options)
    : ClusterDriver(first_application(topology, options)) {}

ClusterDriver ClusterDriver::add_application(const TopologyFactory& topology,
                                             const DriverOptions& options) {
  return ClusterDriver(std::make_shared<detail::Driver>(inner_->test, topology, options));
}

void ClusterDriver::upgrade(const TopologyFactory& topology, const Upgrade& how) {
  if (how.instance.value_or(0) < 0) throw Error("instances are numbered from 0");
  inner_->take(step::Upgrade{{topology, how.version, how.rolling, how.instance,
                              inner_->options().partitions, how.accept_state_loss},
                             how.name});
}

void ClusterDriver::run(std::int64_t events) {
  if (events > 0) inner_->take(step::Run{events});
}

void ClusterDriver::without_settling(const std::function<void()>& steps) {
  inner_->test->without_settling(steps);
}

int ClusterDriver::owner_of(const std::string& topic, std::int32_t partition) const {
  const topologies::Application& application = inner_->application();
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
