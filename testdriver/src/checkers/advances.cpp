#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checkers/checkers.hpp"
#include "operators/repartition_records.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

// What a task has been told: by the control topic, and by each writer of each repartition topic.
struct Told {
  Timestamp requested = no_timestamp;
  std::map<std::pair<NodeId, std::int32_t>, Timestamp> markers;
};

void note_marker(const Record& record, NodeId source, Told& told) {
  const std::optional<operators::TimeMarker> marker = operators::TimeMarker::from(record.view());
  if (!marker) return;
  Timestamp& time = told.markers.try_emplace({source, marker->writer}, no_timestamp).first->second;
  time = std::max(time, marker->advance);
}

Timestamp agreed_time(const Layout& layout, TaskId task, NodeId node, const Told& told) {
  Timestamp agreed = never;
  for (const NodeId source : layout.graph().sources_of(node)) {
    const TopicLayout& topic = layout.topic(layout.topic_of(source));
    if (task.partition >= topic.partitions) continue;
    if (topic.role == TopicRole::external) agreed = std::min(agreed, told.requested);
    for (std::int32_t writer = 0; writer < topic.writers; ++writer) {
      const auto marker = told.markers.find({source, writer});
      agreed = std::min(agreed, marker == told.markers.end() ? no_timestamp : marker->second);
    }
  }
  return agreed;
}

}  // namespace

void check_advances_not_early(const Evidence& evidence, Findings& findings) {
  if (!evidence.journal.any_task_advanced) return;
  const Layout& layout = evidence.layout;
  std::map<TaskId, Told> told;
  for_each_committed(evidence.journal, [&](const journal::Attempt&,
                                           const journal::TaskEvent& event) {
    const TaskId task = event.task;
    if (event.kind == Kind::advance_requested) {
      told[task].requested = std::max(told[task].requested, event.number);
    } else if (event.kind == Kind::consumed && layout.graph().nodes[event.subject].repartition) {
      note_marker(event.entry->record, event.subject, told[task]);
    } else if (event.kind == Kind::time_reached &&
               event.number > agreed_time(layout, task, event.subject, told[task])) {
      findings.fail(
          Property::grace, "early advance",
          fmt::format("task {} advanced to {} before all of its inputs had, so records on "
                      "their way could be dropped",
                      to_string(task), event.number));
    }
  });
}

}  // namespace weir::checkers
