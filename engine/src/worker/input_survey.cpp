#include "worker/input_survey.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "base/progress.hpp"
#include "base/time.hpp"

namespace weir::worker {

void SurveyedEnds::add(SurveyNumber survey, Offset end) {
  // An end can fall, when a log is truncated or recreated.
  std::erase_if(ends_,
                [&](const auto& noted) { return noted.first <= survey && noted.second >= end; });
  if (survey <= latest()) return;
  // The oldest ends stay, so that a reader that never catches up still passes some.
  constexpr std::size_t most_ends = 8;
  if (ends_.size() == most_ends) ends_.pop_back();
  ends_.emplace_back(survey, end);
}

SurveyNumber SurveyedEnds::passed_by(Offset position) {
  while (!ends_.empty() && ends_.front().second <= position) {
    passed_ = ends_.front().first;
    ends_.erase(ends_.begin());
  }
  return passed_;
}

InputSurvey::InputSurvey(const Layout& layout, const Ports& ports, Duration commit_interval)
    : layout_(layout), ports_(ports), commit_interval_(commit_interval) {
  const Graph& graph = layout.graph();
  for (std::int32_t index = 0; index < std::ssize(graph.subtopologies); ++index) {
    for (const NodeId id : layout.subtopology({index}).sources) {
      const auto partitions =
          static_cast<std::size_t>(layout.topic(layout.topic_of(id)).partitions);
      sources_[id] = {index, sources_upstream(graph, id), std::vector<Partition>(partitions)};
    }
  }
}

bool InputSurvey::take(const std::set<TaskId>& tasks) {
  std::set<Place> places;
  std::set<NodeId> feeding;
  for (const TaskId task : tasks) {
    for (const NodeId source : layout_.inputs(task)) {
      places.emplace(source, task.partition);
      feeding.insert(sources_.at(source).upstream.begin(), sources_.at(source).upstream.end());
    }
  }
  std::vector<Place> upstream;
  while (!feeding.empty()) {
    const NodeId id = feeding.extract(std::prev(feeding.end())).value();
    const Source& source = sources_.at(id);
    feeding.insert(source.upstream.begin(), source.upstream.end());
    for (std::int32_t partition = 0; partition < std::ssize(source.partitions); ++partition)
      places.insert(upstream.emplace_back(id, partition));
  }

  const Timestamp began_at = ports_.clock.steady();
  const bool answered = ask({places.begin(), places.end()}, upstream);
  const Timestamp now = ports_.clock.steady();
  // Surveys take a twentieth of the worker's time, or up to a fifth to keep up with the commits.
  // The cost is the lesser of the last two, as one slow answer says nothing of the next.
  const Duration took(now - began_at);
  const Duration cost = std::min(took, std::exchange(last_cost_, took));
  const Duration pause = std::clamp(commit_interval_ / 4, 4 * cost, 19 * cost);
  due_at_ = after(now, std::min<Duration>(pause * (1 + (stalls_ / 16)), std::chrono::seconds(2)));
  if (!answered) return false;

  ++latest_;
  std::ranges::sort(upstream);
  auto next = upstream.begin();
  // In the order of the graph, so that what is upstream is up to date.
  for (auto& [id, source] : sources_) {
    source.written_through = latest_;
    for (std::int32_t writer = 0; writer < layout_.topic(layout_.topic_of(id)).writers; ++writer)
      source.written_through = std::min(source.written_through, written_through(id, writer));
    for (; next != upstream.end() && next->first == id; ++next) {
      Partition& partition = at(*next);
      partition.ends.add(source.written_through, partition.range.end);
      partition.committed_through = partition.ends.passed_by(partition.committed);
    }
  }
  return true;
}

// A repartition's end must be from after the commits that it is to cover.
bool InputSurvey::ask(const std::vector<Place>& all, const std::vector<Place>& upstream) {
  if (!ask_for_ends(all, false)) return false;
  if (upstream.empty()) return true;
  const auto committed = ports_.log.admin().fetch_offsets(
      layout_.application_id(), names_of(upstream), PendingOffsets::ignore);
  if (!succeeded(committed.status, "fetch the committed offsets")) return false;
  ++stalls_;
  for (std::size_t i = 0; i < upstream.size(); ++i) {
    Partition& partition = at(upstream[i]);
    // A purge can show before the commit that allowed it, and then counts as that commit.
    const Offset offset =
        std::max(committed.value[i].value_or(CommittedOffset()).offset, partition.range.start);
    if (std::exchange(partition.committed, offset) == offset) continue;
    partition.commit_seen_in = next();
    stalls_ = 0;
  }
  return ask_for_ends(all, true);
}

bool InputSurvey::ask_for_ends(const std::vector<Place>& all, bool of_repartitions) {
  std::vector<Place> places;
  std::ranges::copy_if(all, std::back_inserter(places), [&](const Place& place) {
    return layout_.graph().nodes[place.first].repartition == of_repartitions;
  });
  if (places.empty()) return true;
  const auto ranges = ports_.log.admin().offset_ranges(names_of(places));
  if (!succeeded(ranges.status, "find the ends of the input topics")) return false;
  for (std::size_t i = 0; i < places.size(); ++i) at(places[i]).range = ranges.value[i];
  return true;
}

std::vector<TopicPartition> InputSurvey::names_of(const std::vector<Place>& places) const {
  std::vector<TopicPartition> names;
  names.reserve(places.size());
  for (const auto& [source, partition] : places)
    names.push_back({layout_.topic_name_of(source), partition});
  return names;
}

InputSurvey::Partition& InputSurvey::at(Place place) {
  return sources_.at(place.first).partitions[static_cast<std::size_t>(place.second)];
}

const InputSurvey::Partition* InputSurvey::find(NodeId source, std::int32_t partition) const {
  const std::vector<Partition>& all = sources_.at(source).partitions;
  return partition < std::ssize(all) ? &all[static_cast<std::size_t>(partition)] : nullptr;
}

Offset InputSurvey::end_of(NodeId source, std::int32_t partition) const {
  return find(source, partition)->range.end;
}

SurveyNumber InputSurvey::written_through(NodeId source) const {
  return sources_.at(source).written_through;
}

SurveyNumber InputSurvey::written_through(NodeId source, std::int32_t writer) const {
  SurveyNumber through = latest_;
  for (const NodeId input : sources_.at(source).upstream) {
    if (const Partition* partition = find(input, writer))
      through = std::min(through, partition->committed_through);
  }
  return through;
}

bool InputSurvey::has_committed_since(NodeId source, std::int32_t writer,
                                      SurveyNumber survey) const {
  return std::ranges::any_of(sources_.at(source).upstream, [&](NodeId input) {
    const Partition* partition = find(input, writer);
    return partition != nullptr && partition->commit_seen_in > survey;
  });
}

TaskId InputSurvey::task_behind(NodeId source, std::int32_t writer, SurveyNumber survey) const {
  TaskId behind{sources_.at(sources_.at(source).upstream.front()).subtopology, writer};
  for (bool further = true; std::exchange(further, false);) {
    for (const NodeId input : sources_.at(source).upstream) {
      if (find(input, writer) == nullptr || written_through(input) >= survey) continue;
      source = input;
      for (writer = 0; written_through(source, writer) > written_through(source);) ++writer;
      behind = {sources_.at(sources_.at(source).upstream.front()).subtopology, writer};
      further = true;
      break;
    }
  }
  return behind;
}

bool InputSurvey::is_drained_upstream(NodeId source, TaskId reader,
                                      const std::map<NodeId, Offset>& processed) const {
  std::set<NodeId> left(sources_.at(source).upstream.begin(), sources_.at(source).upstream.end());
  while (!left.empty()) {
    const NodeId id = left.extract(std::prev(left.end())).value();
    const Source& input = sources_.at(id);
    left.insert(input.upstream.begin(), input.upstream.end());
    for (std::int32_t number = 0; number < std::ssize(input.partitions); ++number) {
      const Partition& partition = input.partitions[static_cast<std::size_t>(number)];
      const bool is_own = processed.contains(id) && TaskId{input.subtopology, number} == reader;
      if (partition.committed < (is_own ? processed.at(id) : partition.range.end)) return false;
    }
  }
  return true;
}

}  // namespace weir::worker
