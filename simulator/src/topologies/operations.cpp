// The part of Cluster that does what operators do to topics and offsets.
#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "journal/follower.hpp"
#include "topologies/cluster.hpp"

namespace weir::topologies {
namespace {

using OperationKind = faults::Operation::Kind;

void require_ok(const Status& status) {
  if (!status.ok()) throw world::InvalidStep(status.message);
}

std::int32_t count_of(const broker::Topic& topic) {
  return static_cast<std::int32_t>(topic.partitions.size());
}

broker::Partition& log_at_offset(broker::Topics& topics, const faults::Operation& operation) {
  broker::Partition* log = topics.find(TopicPartition{operation.topic, operation.partition});
  if (log == nullptr)
    throw world::InvalidStep(
        fmt::format("topic '{}' has no partition {}", operation.topic, operation.partition));
  const Offset last = log->high_watermark() - (operation.kind == OperationKind::corrupt ? 1 : 0);
  if (operation.offset < 0 || operation.offset > last) {
    throw world::InvalidStep(
        fmt::format("topic '{}', partition {}, ends at offset {}, and so has no offset {}",
                    operation.topic, operation.partition, log->high_watermark(), operation.offset));
  }
  return *log;
}

// Whether all that tasks of the first layout did means the same in the second.
bool extends(const Layout& before, const Layout& after) {
  return std::ranges::includes(after.tasks(), before.tasks()) &&
         std::ranges::equal(
             before.topics(), after.topics(), [](const TopicLayout& was, const TopicLayout& is) {
               return was.writers == is.writers && (!was.read || was.partitions <= is.partitions);
             });
}

}  // namespace

void Cluster::operate(const faults::Operation& operation) {
  if (operation.kind != OperationKind::delete_offsets) require_topic(operation);
  broker::Topics& topics = broker_.topics;
  const std::string& name = operation.topic;
  switch (operation.kind) {
    case OperationKind::add_partitions:
      if (operation.partitions <= count_of(*topics.find(name))) {
        throw world::InvalidStep(fmt::format("topic '{}' has {} partitions, and can only gain more",
                                             name, count_of(*topics.find(name))));
      }
      topics.add_partitions(name, operation.partitions);
      break;
    case OperationKind::delete_topic:
      broker_.delete_topic(name);
      break;
    case OperationKind::recreate_topic: {
      const broker::Topic& was = *topics.latest(name);
      broker_.delete_topic(name);
      require_ok(
          topics.create({name, operation.partitions > 0 ? operation.partitions : count_of(was),
                         was.replicas, was.config}));
      break;
    }
    case OperationKind::configure_topic:
      require_ok(topics.configure(name, operation.config));
      break;
    case OperationKind::delete_records:
      if (!topics.find(name)->deletes)
        throw world::InvalidStep(
            fmt::format("brokers refuse that, as the cleanup.policy of '{}' has no delete", name));
      log_at_offset(topics, operation).delete_before(operation.offset);
      break;
    case OperationKind::truncate:
      truncate(log_at_offset(topics, operation), operation.offset);
      break;
    case OperationKind::corrupt:
      log_at_offset(topics, operation).corrupt(operation.offset);
      break;
    case OperationKind::delete_offsets:
      broker_.delete_offsets(layout().application_id());
      break;
  }
  const std::string words = in_words(operation);
  ++journal_.faults[to_string(operation.kind)];
  journal_.topics_changed = true;
  scheduler_.trace().tell("{}", words);
  if (journal_.follower != nullptr)
    journal_.follower->on_fault(journal::Follower::brokers, to_string(operation.kind), words);
  broker_.changed.notify();
  if (operation.kind == OperationKind::add_partitions ||
      operation.kind == OperationKind::recreate_topic)
    lay_out_again();
}

void Cluster::require_topic(const faults::Operation& operation) const {
  const std::string& name = operation.topic;
  if (broker_.topics.find(name) != nullptr) return;
  if (broker_.topics.latest(name) != nullptr) {
    if (operation.kind == OperationKind::recreate_topic) return;
    throw world::InvalidStep(fmt::format("topic '{}' has been deleted", name));
  }
  std::vector<std::string> names;
  for (const TopicLayout& topic : layout().topics()) {
    if (topic.name == name)
      throw world::InvalidStep(fmt::format("no instance has made topic '{}' yet", name));
    names.push_back(topic.name);
  }
  throw world::InvalidStep(
      fmt::format("the topology has no topic '{}'.{}", name, suggest(name, names)));
}

void Cluster::truncate(const broker::Partition& log, Offset end) {
  const broker::Partition& lost = broker_.topics.truncate(log.name(), end);
  for (journal::Journal::Input& input : journal_.inputs) {
    if (input.log == &log && input.offset >= end) input.log = &lost;
  }
}

// The checkers go by the layout that instances will now find. If they will refuse it, the old one
// stays.
void Cluster::lay_out_again() {
  std::map<std::string, std::int32_t> counts;
  for (const TopicLayout& topic : layout().topics()) {
    const broker::Topic* found = broker_.topics.latest(topic.name);
    counts[topic.name] = found != nullptr ? count_of(*found) : topic.partitions;
  }
  try {
    Layout next = lay_out(topologies_.back(), layout().application_id(), counts, layout().errors());
    const auto fits = [&](const TopicLayout& topic) {
      return topic.partitions == counts.at(topic.name);
    };
    if (!std::ranges::all_of(next.topics(), fits)) return;
    journal_.replayable = journal_.replayable && extends(layout(), next);
    former_layouts_.push_back(std::exchange(layouts_.back(), std::move(next)));
  } catch (const TopologyError&) {
    return;
  }
}

}  // namespace weir::topologies
