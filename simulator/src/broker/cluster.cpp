#include "broker/cluster.hpp"

#include <algorithm>
#include <ranges>

#include "base/time.hpp"

namespace weir::broker {

Cluster::Cluster(kernel::Scheduler& events)
    : scheduler(events),
      offsets(events),
      transactions(events, process_, offsets, changed),
      serve_late_request_(events, &process_, [this] { serve_late_request(); }),
      come_back_(events, nullptr, [this] { come_back(); }),
      end_delays_(events, nullptr, [this] { end_delays(); }) {}

void Cluster::delete_topic(const std::string& name) {
  topics.remove(name);
  offsets.forget_topic(name);
  changed.notify();
}

void Cluster::delete_offsets(const std::string& group) {
  offsets.delete_group(group);
  topics.note_change();
}

void Cluster::add_late_request(std::function<void()> request) {
  late_requests_.push_back(std::move(request));
  serve_late_request_.post();
}

void Cluster::serve_late_request() {
  late_requests_.front()();
  late_requests_.pop_front();
  if (!late_requests_.empty()) serve_late_request_.post();
}

void Cluster::rebalance_groups() {
  for (auto& [name, each] : groups_) each.rebalance();
}

void Cluster::go_down(Duration period) {
  process_.freeze();
  topics.changed().notify();
  down_until_ = std::max(down_until_, after(scheduler.now(), period));
  come_back_.post_at(down_until_, kernel::TimerKind::timeout);
}

void Cluster::come_back() {
  if (scheduler.now() < down_until_) return;
  scheduler.trace().tell("the brokers are back");
  process_.thaw();
  // A client that has had no answer for its session timeout joins again.
  for (auto& [name, each] : groups_) {
    if (scheduler.random().one_in(2)) each.rebalance();
  }
  changed.notify();
}

void Cluster::slow_down(const TopicPartition& partition, Duration period) {
  Timestamp& until = slow_until_[partition];
  until = std::max(until, after(scheduler.now(), period));
  end_delays();
}

void Cluster::withhold(const TopicPartition& partition, bool withheld) {
  if (withheld) {
    withheld_.insert(partition);
  } else if (withheld_.erase(partition) > 0) {
    changed.notify();
  }
}

bool Cluster::is_slow(const TopicPartition& partition) const {
  if (withheld_.contains(partition)) return true;
  return slow_until_.contains(partition) ||
         (!slow_until_.empty() && slow_until_.contains({partition.topic, all_partitions}));
}

void Cluster::end_delays() {
  const auto is_over = [&](const auto& entry) { return entry.second <= scheduler.now(); };
  if (std::erase_if(slow_until_, is_over) > 0) changed.notify();
  if (!slow_until_.empty())
    end_delays_.post_at(std::ranges::min(std::views::values(slow_until_)),
                        kernel::TimerKind::timeout);
}

}  // namespace weir::broker
