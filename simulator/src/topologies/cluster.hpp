#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "faults/operation.hpp"
#include "topologies/host.hpp"
#include "topologies/upgrade.hpp"
#include "weir/config.hpp"
#include "weir/input.hpp"
#include "world/foreign_producer.hpp"

namespace weir::topologies {

struct ClusterOptions {
  TopologyFactory topology;
  // application.id defaults to "app".
  Config config;
  // For the topology's own topics; one each by default.
  std::map<std::string, std::int32_t> partitions;
  std::uint64_t seed = 0;
  disk::DiskFactory disks = disk::make_memory_disk;
  kernel::Trace::Reader trace;
  LogDecorator decorate_log;
  // Java's by default.
  std::map<std::string, ProducerKind> producers;
  kernel::Trace::Reader story;
  // For the state and the restores of an instance, by its number.
  std::function<Listeners(int)> listeners;
  std::shared_ptr<const journal::InitialState> initial_state;
  journal::RunLimits limits;
  // For the topology's own topics.
  std::map<std::string, TopicConfig> topic_configs;
};

// An application on a simulated Kafka: any number of instances, each running the real engine.
// Nothing runs but inside run(), settle(), and the methods that say that they wait.
class Cluster {
 public:
  explicit Cluster(const ClusterOptions& options);

  void produce(const InputRecord& input);
  // In a transaction that is then aborted.
  void produce_aborted(std::span<const InputRecord> inputs);
  // Runs everything that falls due on the way.
  void advance(Duration by);
  // Waits until the request is in the log, and so for the end of an outage.
  void advance_stream_time(Timestamp to);
  void rebalance() { inject(0, {faults::Fault::Kind::rebalance}); }
  void compact() { inject(0, {faults::Fault::Kind::compact}); }
  void outage(Duration period);
  // With no partition, all of the topic's.
  void slow_down(const std::string& topic, std::optional<std::int32_t> partition, Duration period);
  // On every instance, until it is set anew.
  void slow_work(const SlowWork& cost);
  void operate(const faults::Operation& operation);
  // With no topic, all external inputs. Waits for the transactions that hold their offsets.
  void rewind(const std::string& topic);
  void fail_effect(journal::Services::EffectFault fault) { services_.arm(std::move(fault)); }

  // Waits for an instance that is still stopping.
  void start(int instance);
  void stop(int instance) { inject(instance, {faults::Fault::Kind::stop}); }
  bool allows(int instance, const faults::Fault& fault) const;
  void inject(int instance, const faults::Fault& fault);
  // Waits until the instance's session has expired, so that it wakes as a zombie.
  void resume(int instance);
  void reconnect(int instance);
  // As a query would. Nothing happens to an instance that is down.
  void ask_for_lease(int instance);
  void skew_clock(int instance, Duration by) { host(instance).skew_clock(by); }
  // Restarts the running instances on the same log and disks, and waits for each to stop. The
  // others get the release when they next start.
  void upgrade(const Upgrade& upgrade);

  // Runs until every live instance is idle and has committed. Throws Livelock or RunTooLarge.
  void settle();
  // Takes up to `turns` steps towards that, during which commit intervals may fall due at any
  // point.
  void run(std::int64_t turns);

  struct Unfired {
    std::size_t label = 0;
    // Says that it has tested nothing.
    std::string complaint;
  };
  // The faults that are still armed, on any instance or on one.
  std::vector<Unfired> unfired(std::optional<int> instance = {}) const;
  void disarm();
  // Before any instance starts. Null ends it.
  void follow(journal::Follower* follower) {
    journal_.follower = follower;
    journal_.meter.set_followed(follower != nullptr);
  }

  Host::State state(int instance) const;
  const std::map<int, Host>& hosts() const { return hosts_; }
  bool any_live() const;
  // Nothing has happened or been asked for since it last settled.
  bool is_at_rest() const {
    return !scheduler_.has_ready() && scheduler_.turns() == settled_at_turn_;
  }
  // Whether the passing of time alone can keep instances busy, as with a punctuation.
  bool clock_makes_work() const;
  // The copies of tasks that live instances are running.
  std::vector<const task::Task*> running_tasks() const;
  // Those of them that wait out max.task.idle.ms.
  std::set<TaskId> idling_tasks() const;
  // Whether to wait out max.task.idle.ms once more, as each sub-topology may have to in turn.
  bool idles_for_now(std::size_t waits_so_far) const;
  // The instances that are running or stopping.
  std::vector<const instance::Instance*> live_instances() const;
  // Of each live instance that has set up.
  std::vector<const restore::GlobalStores*> global_stores() const;

  const ClusterOptions& options() const { return options_; }
  // The first, and one for each upgrade. The three below are of the last.
  const std::deque<Site>& releases() const { return sites_; }
  bool upgraded() const { return sites_.size() > 1; }
  const config::Settings& settings() const { return sites_.back().settings; }
  const Layout& layout() const { return sites_.back().layout; }
  const TopologyFactory& topology() const { return sites_.back().topology; }
  // What one of the topology's own topics was created with.
  std::int32_t first_partitions(const std::string& topic) const {
    return first_partitions_.at(topic);
  }
  const broker::Broker& broker() const { return broker_; }
  broker::Broker& broker() { return broker_; }
  const journal::Journal& journal() const { return journal_; }

  const std::vector<std::string>& warnings() const { return logger_.warnings; }
  std::uint64_t turns() const { return scheduler_.turns(); }
  Timestamp now() const { return scheduler_.now(); }
  std::uint64_t trace_hash() const { return scheduler_.trace().hash(); }

 private:
  struct TracingLogger final : Logger {
    explicit TracingLogger(kernel::Trace& into) : trace(into) {}
    void write(Severity severity, std::string_view message) override;

    kernel::Trace& trace;
    std::vector<std::string> warnings;
  };

  void add_release(const TopologyFactory& factory, const config::Settings& with,
                   std::int32_t partitions);
  void restart_together(const std::vector<int>& instances);
  void require_topic(const faults::Operation& operation) const;
  void truncate(const broker::Partition& log, Offset end);
  void lay_out_again();
  Host& host(int instance);
  std::vector<const worker::OwnedTask*> owned_tasks() const;
  void require(bool allowed, int instance, std::string_view verb) const;
  bool take_turn();
  bool make_commits_due();
  bool take_turn_towards_rest();
  void run_until(Timestamp time);
  void begin_wait();

  ClusterOptions options_;
  kernel::Scheduler scheduler_;
  TracingLogger logger_;
  broker::Broker broker_;
  journal::Journal journal_;
  journal::Services services_;
  world::ForeignProducer producer_;
  // These three go by release.
  std::deque<Topology> topologies_;
  std::deque<Layout> layouts_;
  std::deque<Site> sites_;
  // Others may still point into their graphs.
  std::vector<Layout> former_layouts_;
  std::map<std::string, std::int32_t> first_partitions_;
  std::map<int, Host> hosts_;

  // All input so far has been dealt with.
  bool at_rest_ = true;
  int clock_moves_ = 0;
  std::uint64_t settled_at_turn_ = 0;
};

}  // namespace weir::topologies
