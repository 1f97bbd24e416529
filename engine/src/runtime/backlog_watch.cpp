#include "runtime/backlog_watch.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "support/progress.hpp"

namespace weir {
namespace {

// The worker asks the brokers itself, so it must not do that for each batch of records.
constexpr Duration shortest_pause{100};
constexpr Duration longest_pause = std::chrono::seconds(5);

// All partitions of the topics that reach the task's inputs through repartitions, furthest first.
std::vector<std::vector<TopicPartition>> stages_upstream(TaskId task, const Layout& layout) {
  const Graph& graph = layout.graph();
  // By source: the most repartitions on a way from it to the task.
  std::map<NodeId, std::size_t> distances;
  for (const NodeId source : layout.inputs(task)) distances[source] = 0;
  std::size_t furthest = 0;
  for (NodeId id = graph.nodes.size(); id-- > 0;) {
    if (!distances.contains(id) || !graph.nodes[id].repartition) continue;
    furthest = std::max(furthest, distances[id] + 1);
    // A repartition's sink stands just before its source.
    for (const NodeId source : graph.sources_of(id - 1))
      distances[source] = std::max(distances[source], distances[id] + 1);
  }
  std::vector<std::vector<TopicPartition>> stages(furthest);
  for (const auto& [source, distance] : distances) {
    if (distance == 0) continue;
    const TopicLayout& topic = layout.topic(layout.topic_of(source));
    for (std::int32_t partition = 0; partition < topic.partitions; ++partition)
      stages[furthest - distance].push_back({topic.name, partition});
  }
  return stages;
}

}  // namespace

BacklogWatch::BacklogWatch(TaskId task, const Layout& layout, const TaskInputs& inputs,
                           const Ports& ports)
    : layout_(layout), inputs_(inputs), ports_(ports), stages_(stages_upstream(task, layout)) {
  stages_.push_back(inputs.partitions());
}

bool BacklogWatch::step(Timestamp first_due) {
  if (first_due == never && !holds_timers_) return false;
  const Timestamp wall_clock = ports_.clock.wall();
  // A clock that is set back comes to the same times again, with more in the log.
  read_to_ = std::min(read_to_, wall_clock);
  holds_timers_ = first_due > read_to_ && first_due <= wall_clock;
  if (!holds_timers_ || (round_ && (*round_ < first_due || *round_ > wall_clock))) forget_ends();
  if (!holds_timers_) return false;

  if (reading_) {
    if (!has_read_own_inputs()) return false;
    read_to_ = round_.value_or(read_to_);
    holds_timers_ = false;
    forget_ends();
    return true;
  }
  if (ports_.clock.steady() < ask_at_) return false;
  if (!round_) begin_round(wall_clock);
  if (goals_.empty() ? take_ends() : check_commits()) return true;
  const Timestamp now = ports_.clock.steady();
  ask_at_ = after(now, std::clamp(Duration(now - began_at_) / 4, shortest_pause, longest_pause));
  return false;
}

void BacklogWatch::forget_ends() {
  if (!round_) return;
  round_.reset();
  goals_.clear();
  reading_ = false;
  ask_at_ = after(began_at_, shortest_pause);
}

void BacklogWatch::begin_round(Timestamp wall_clock) {
  round_ = wall_clock;
  began_at_ = ports_.clock.steady();
  stage_ = 0;
}

bool BacklogWatch::take_ends() {
  const std::vector<TopicPartition>& partitions = stages_[stage_];
  const auto ranges = ports_.log.admin().offset_ranges(partitions);
  if (!succeeded(ranges.status, "find the ends of the input topics")) return false;
  for (std::size_t i = 0; i < partitions.size(); ++i)
    goals_.push_back({partitions[i], ranges.value[i]});
  most_per_question_ = goals_.size();
  reading_ = stage_ + 1 == stages_.size();
  return true;
}

bool BacklogWatch::check_commits() {
  const std::size_t count = std::min(most_per_question_, goals_.size());
  std::vector<TopicPartition> partitions;
  partitions.reserve(count);
  for (std::size_t i = 0; i < count; ++i) partitions.push_back(goals_[i].partition);
  const auto committed = ports_.log.admin().committed_offsets(layout_.application_id(), partitions);
  if (!succeeded(committed.status, "fetch the committed offsets")) {
    // One transaction that is being committed spoils the answer, and many workers always have one.
    most_per_question_ = std::max<std::size_t>(count / 2, 1);
    return false;
  }
  const std::size_t before = goals_.size();
  for (std::size_t i = count; i-- > 0;) {
    const OffsetRange range = goals_[i].range;
    const Offset done = committed.value[i].value_or(CommittedOffset()).offset;
    if (std::max(done, range.start) >= range.end)
      goals_.erase(goals_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  if (goals_.empty()) ++stage_;
  return goals_.size() < before;
}

bool BacklogWatch::has_read_own_inputs() const {
  for (std::size_t input = 0; input < goals_.size(); ++input) {
    if (inputs_.next_offset(input) < goals_[input].range.end) return false;
  }
  return true;
}

}  // namespace weir
