#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "broker/group.hpp"
#include "broker/offset_store.hpp"
#include "broker/topics.hpp"
#include "broker/transactions.hpp"

namespace weir::broker {

// A whole Kafka cluster. It knows nothing of Weir's engine.
class Cluster {
 public:
  explicit Cluster(kernel::Scheduler& events);

  Group& group(const std::string& name) {
    return groups_.try_emplace(name, name, scheduler, process_, changed, offsets).first->second;
  }

  void rebalance_groups();
  void delete_topic(const std::string& name);
  void delete_offsets(const std::string& group);
  // For a request that is on its way, though its sender has died or timed out. Each arrives in a
  // turn of its own, in the order sent.
  void add_late_request(std::function<void()> request);

  // Nothing is answered, and no session runs out, until it is over.
  void go_down(Duration period);
  bool down() const { return process_.frozen(); }
  // When the last outage ends, or ended.
  Timestamp down_until() const { return down_until_; }

  static constexpr std::int32_t all_partitions = -1;
  // Fetches bring nothing from the partition meanwhile, as when its leader is overloaded.
  void slow_down(const TopicPartition& partition, Duration period);
  // The same until it is called again with false.
  void withhold(const TopicPartition& partition, bool withheld);
  bool is_slow(const TopicPartition& partition) const;

 private:
  // First, since the coordinators' events belong to it.
  kernel::Process process_;

 public:
  kernel::Scheduler& scheduler;
  // Notified when a call that was answered `retry` may now succeed.
  kernel::Signal changed;
  Topics topics;
  OffsetStore offsets;
  Transactions transactions;

 private:
  void serve_late_request();
  void come_back();
  void end_delays();

  std::map<std::string, Group> groups_;
  Timestamp down_until_ = no_timestamp;
  std::map<TopicPartition, Timestamp> slow_until_;
  std::set<TopicPartition> withheld_;
  std::deque<std::function<void()>> late_requests_;
  kernel::Event serve_late_request_;
  kernel::Event come_back_;
  kernel::Event end_delays_;
};

}  // namespace weir::broker
