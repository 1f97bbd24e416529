#include "weir/test_driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/driver.hpp"
#include "cluster/drops.hpp"
#include "cluster/plain_printer.hpp"

namespace weir {
namespace {

using Kind = faults::Fault::Kind;
using faults::Operation;

DriverOptions with_one_instance(DriverOptions options) {
  if (options.instances != 1)
    throw Error("a TopologyTestDriver has one instance; a ClusterDriver can have any number");
  const auto& set = options.config.properties();
  if (!set.contains("statestore.cache.max.bytes") && !set.contains("cache.max.bytes.buffering"))
    options.config.set("statestore.cache.max.bytes", "0");
  return options;
}

class InstanceQueries final : public detail::QuerySource {
 public:
  InstanceQueries(std::shared_ptr<detail::Driver> driver, int instance)
      : driver_(std::move(driver)), instance_(instance) {}

  void read(const detail::Query& query, const Found& found) override {
    driver_->ask_for_lease(instance_);
    source().read(query, found);
  }
  std::vector<StoreLocation> locate(const detail::Query& query) override {
    return source().locate(query);
  }

 private:
  detail::QuerySource& source() const {
    if (const instance::Instance* instance = driver_->instance(instance_))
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

std::int64_t TopologyTestDriver::dropped() const { return detail::drops_of(driver_->cluster()); }

std::vector<std::string> TopologyTestDriver::drop_report() const {
  return cluster::report_drops(driver_->cluster(), cluster::plain_printer());
}

void TopologyTestDriver::fail_effect(const std::string& name, EffectError error) {
  driver_->take(step::FailEffect{name, error});
}

std::map<std::string, std::int64_t> TopologyTestDriver::effects(const std::string& name) const {
  return detail::effects_of(driver_->cluster(), name);
}

Queries TopologyTestDriver::queries(int instance) const {
  return detail::Access::make<Queries>(std::make_shared<InstanceQueries>(driver_, instance));
}

std::vector<Metric> TopologyTestDriver::metrics(int instance) const {
  const instance::Instance* found = driver_->instance(instance);
  return found == nullptr ? std::vector<Metric>() : found->metrics();
}

std::optional<std::string> TopologyTestDriver::violation() const { return driver_->violation(); }

void ClusterDriver::crash(int instance, const Crash& how) {
  driver().take(step::Inject{instance, {Kind::crash, how.at, how.disk, how.in_flight}});
}
void ClusterDriver::pause(int instance, FaultPoint at) {
  driver().take(step::Inject{instance, {Kind::pause, at}});
}
void ClusterDriver::resume(int instance) { driver().take(step::Resume{instance}); }
void ClusterDriver::disconnect(int instance, FaultPoint at) {
  driver().take(step::Inject{instance, {Kind::disconnect, at}});
}
void ClusterDriver::reconnect(int instance) { driver().take(step::Reconnect{instance}); }
void ClusterDriver::stop(int instance, FaultPoint at) {
  driver().take(step::Inject{instance, {Kind::stop, at}});
}
void ClusterDriver::start(int instance) { driver().take(step::Start{instance}); }
void ClusterDriver::expire_transaction(int instance, FaultPoint at) {
  driver().take(step::Inject{instance, {Kind::expire_transaction, at}});
}
void ClusterDriver::skew_clock(int instance, Duration by) {
  driver().take(step::SkewClock{instance, by});
}

void ClusterDriver::throw_exception(int instance, std::int64_t after) {
  driver().take(step::Inject{instance, {.kind = Kind::exception, .after = after}});
}
void ClusterDriver::fill_disk(int instance) {
  driver().take(step::Inject{instance, {Kind::fill_disk}});
}
void ClusterDriver::damage_disk(int instance) {
  driver().take(step::Inject{instance, {Kind::damage_disk}});
}

void ClusterDriver::fail_send(int instance, SendError error) {
  driver().take(step::Inject{instance, {.kind = Kind::fail_send, .error = error}});
}
void ClusterDriver::lose_commit(int instance, const LostCommit& how) {
  driver().take(step::Inject{
      instance, {.kind = Kind::lose_commit, .applied = how.applied, .silence = how.silence}});
}

void ClusterDriver::hang(int instance, Duration period) {
  driver().take(step::Inject{instance, {.kind = Kind::hang, .silence = period}});
}

void ClusterDriver::rebalance(const When& when) {
  driver().take(step::Inject{when.instance, {Kind::rebalance, when.at}});
}
void ClusterDriver::compact(const When& when) {
  driver().take(step::Inject{when.instance, {Kind::compact, when.at}});
}
void ClusterDriver::delete_expired(const When& when) {
  driver().take(step::Inject{when.instance, {Kind::delete_expired, when.at}});
}
void ClusterDriver::outage(Duration period) { driver().take(step::Outage{period}); }
void ClusterDriver::slow(const std::string& topic, Duration period,
                         std::optional<std::int32_t> partition) {
  driver().take(step::Slow{topic, partition, period});
}
void ClusterDriver::slow_work(const SlowWork& cost) { driver().take(cost); }

void ClusterDriver::add_partitions(const std::string& topic, std::int32_t total) {
  driver().take(Operation{Operation::Kind::add_partitions, topic, total});
}
void ClusterDriver::delete_topic(const std::string& topic) {
  driver().take(Operation{Operation::Kind::delete_topic, topic});
}
void ClusterDriver::recreate_topic(const std::string& topic,
                                   std::optional<std::int32_t> partitions) {
  if (partitions.value_or(1) < 1) throw Error("a topic needs at least one partition");
  driver().take(Operation{Operation::Kind::recreate_topic, topic, partitions.value_or(0)});
}
void ClusterDriver::configure_topic(const std::string& topic,
                                    const std::map<std::string, std::string>& config) {
  driver().take(
      Operation{.kind = Operation::Kind::configure_topic, .topic = topic, .config = config});
}
void ClusterDriver::delete_records(const std::string& topic, std::int32_t partition,
                                   Offset before) {
  driver().take(Operation{Operation::Kind::delete_records, topic, 0, partition, before});
}
void ClusterDriver::truncate(const std::string& topic, std::int32_t partition, std::int64_t to) {
  driver().take(Operation{Operation::Kind::truncate, topic, 0, partition, to});
}
void ClusterDriver::corrupt(const std::string& topic, std::int32_t partition, std::int64_t offset) {
  driver().take(Operation{Operation::Kind::corrupt, topic, 0, partition, offset});
}
void ClusterDriver::delete_offsets() { driver().take(Operation{Operation::Kind::delete_offsets}); }

void ClusterDriver::rewind(const std::string& topic) { driver().take(step::Rewind{topic}); }

void ClusterDriver::upgrade(const TopologyFactory& topology, const Upgrade& how) {
  if (how.instance.value_or(0) < 0) throw Error("instances are numbered from 0");
  driver().take(step::Upgrade{{topology, how.version, how.rolling, how.instance,
                               driver().options().partitions, how.accept_state_loss},
                              how.name});
}

void ClusterDriver::run(std::int64_t events) {
  if (events > 0) driver().take(step::Run{events});
}

void ClusterDriver::without_settling(const std::function<void()>& steps) {
  driver().without_settling(steps);
}

int ClusterDriver::owner_of(const std::string& topic, std::int32_t partition) const {
  const topologies::Cluster& cluster = driver().cluster();
  for (const auto& [number, host] : cluster.hosts()) {
    if (host.state() != topologies::Host::State::running) continue;
    const Layout& layout = cluster.releases()[host.release()].layout;
    for (const worker::OwnedTask* owned : host.instance()->tasks()) {
      const auto reads = [&, task = owned->task_epoch().task](NodeId source) {
        return layout.input_partition(task, source) == TopicPartition{topic, partition};
      };
      if (std::ranges::any_of(owned->task().inputs(), reads)) return number;
    }
  }
  throw Error(
      fmt::format("no running instance reads partition {} of topic '{}'", partition, topic));
}

}  // namespace weir
