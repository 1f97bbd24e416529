#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "properties/checkers.hpp"
#include "properties/consumption.hpp"

namespace weir {
namespace {

void check_owners(const Evidence& evidence, Findings& findings) {
  std::map<TaskId, int> owners;
  for (const Task* task : evidence.running) ++owners[task->id()];
  for (const TaskId task : evidence.layout.tasks()) {
    if (owners[task] == 1) continue;
    findings.fail({Property::liveness, "owners",
                   fmt::format("the cluster is at rest, and task {} runs on {} instances",
                               to_string(task), owners[task])});
  }
}

void check_standbys(const Evidence& evidence, Findings& findings) {
  if (evidence.shelves.empty()) return;
  const std::size_t wanted = std::min(evidence.standby_replicas, evidence.shelves.size() - 1);
  for (const TaskId task : evidence.layout.tasks()) {
    const auto is_logged = [&](StoreId store) { return evidence.layout.store(store).logged; };
    if (std::ranges::none_of(evidence.layout.subtopology(task).stores, is_logged)) continue;
    const auto has_it = [&](const Shelves* shelves) { return shelves->at(task).lock()->standby; };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(evidence.shelves, has_it));
    if (count == wanted) continue;
    findings.fail({Property::liveness, "standbys",
                   fmt::format("the cluster is at rest, and task {} has {} standbys, not {}",
                               to_string(task), count, wanted)});
  }
}

bool is_drained(const Evidence& evidence, const TopicPartition& input) {
  const auto committed =
      evidence.broker.offsets.last_committed(evidence.layout.application_id(), input);
  return (committed ? committed->offset : 0) == evidence.broker.topics.at(input).high_watermark();
}

// The configuration asks for this wait, but only for the sake of an input that has nothing.
bool may_idle(const Evidence& evidence, TaskId task) {
  return evidence.idling.contains(task) &&
         std::ranges::any_of(evidence.layout.inputs(task), [&](NodeId source) {
           return is_drained(evidence, evidence.layout.input_partition(task, source));
         });
}

void check_lag(const Evidence& evidence, TaskId task, Findings& findings) {
  for (const NodeId source : evidence.layout.inputs(task)) {
    const TopicPartition input = evidence.layout.input_partition(task, source);
    const auto committed =
        evidence.broker.offsets.last_committed(evidence.layout.application_id(), input);
    const Offset done = committed ? committed->offset : 0;
    const Offset end = evidence.broker.topics.at(input).high_watermark();
    if (done == end) continue;
    findings.fail({Property::liveness, "lag",
                   fmt::format("the cluster is at rest, and {}, is committed up to offset {} of {}",
                               to_string(input), done, end)});
  }
}

void check_writes_ended(const Evidence& evidence, Findings& findings) {
  for (const TopicLayout& topic : evidence.layout.topics()) {
    for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
      const sim::Partition& log = evidence.broker.topics.at({topic.name, partition});
      if (log.last_stable_offset() == log.high_watermark()) continue;
      findings.fail({Property::liveness, "open transaction",
                     fmt::format("the cluster is at rest, and a transaction is still open on {}",
                                 to_string(log.name()))});
    }
  }
}

void check_advances(const Evidence& evidence, Findings& findings) {
  if (evidence.journal.advanced_to == no_timestamp) return;
  std::set<std::pair<TaskId, NodeId>> advanced;
  for_each_committed(evidence.journal, [&](const sim::Attempt&, const sim::Happening& happening) {
    if (happening.kind == sim::Happening::Kind::time_reached &&
        happening.number >= evidence.journal.advanced_to) {
      advanced.emplace(happening.task, happening.subject);
    }
  });
  for (const TaskId task : evidence.layout.tasks()) {
    const std::vector<NodeId> inputs = evidence.layout.inputs(task);
    const auto done = [&](NodeId node) {
      const std::vector<NodeId> sources = evidence.layout.graph().sources_of(node);
      return advanced.contains({task, node}) ||
             std::ranges::find_first_of(sources, inputs) == sources.end();
    };
    if (std::ranges::all_of(evidence.layout.subtopology(task).nodes, done)) continue;
    findings.fail({Property::liveness, "advance",
                   fmt::format("the advance of stream time to {} never reached task {}",
                               evidence.journal.advanced_to, to_string(task))});
  }
}

}  // namespace

void check_liveness(const Evidence& evidence, Findings& findings) {
  // Instances wait for a topic that has been deleted.
  const auto is_deleted = [&](const TopicLayout& topic) {
    return topic.role == TopicRole::external && evidence.broker.topics.find(topic.name) == nullptr;
  };
  if (!evidence.any_live || std::ranges::any_of(evidence.layout.topics(), is_deleted)) return;
  check_owners(evidence, findings);
  if (findings.violation()) return;
  check_standbys(evidence, findings);
  if (!std::ranges::all_of(evidence.globals, &GlobalStores::ready)) {
    findings.fail(
        {Property::liveness, "global store",
         "the cluster is at rest, and an instance has not finished reading a global store"});
  }
  for (const TaskId task : evidence.layout.tasks()) {
    if (!may_idle(evidence, task)) check_lag(evidence, task, findings);
  }
  check_writes_ended(evidence, findings);
  if (evidence.idling.empty()) check_advances(evidence, findings);
}

}  // namespace weir
