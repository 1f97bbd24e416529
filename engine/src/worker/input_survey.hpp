#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "ports/ports.hpp"
#include "topology/layout.hpp"

namespace weir::worker {

// Numbers a worker's surveys from 1. "A survey's input" is all the input that the application had
// in the log when that survey began.
using SurveyNumber = std::int64_t;

// For one partition, by survey: the offset below which all results of that survey's input lie.
class SurveyedEnds {
 public:
  void add(SurveyNumber survey, Offset end);
  // The latest survey whose end is known.
  SurveyNumber latest() const { return ends_.empty() ? passed_ : ends_.back().first; }
  // The latest survey whose end `position` has reached. Positions must not fall.
  SurveyNumber passed_by(Offset position);

 private:
  std::vector<std::pair<SurveyNumber, Offset>> ends_;
  SurveyNumber passed_ = 0;
};

// Asks the brokers how far the tasks upstream have got with the input that is in the log. No marker
// can say that: a task that was caught up when it last wrote may have a backlog by now, or be down.
//
// A survey follows the records' way. It notes the ends of the inputs. Once their tasks have
// committed that far, what they made of the records is in the next repartition topics, so it notes
// their ends, and so on. An end stays as it was noted, so it is reached however busy the inputs
// are.
class InputSurvey {
 public:
  InputSurvey(const Layout& layout, const Ports& ports, Duration commit_interval);

  SurveyNumber latest() const { return latest_; }
  SurveyNumber next() const { return latest_ + 1; }
  // Surveys hold the worker up, so they are spaced by what they cost.
  bool is_due() const { return ports_.clock.steady() >= due_at_; }
  // Surveys these tasks' inputs, and all that is upstream. False if the brokers did not answer.
  bool take(const std::set<TaskId>& tasks);

  // These answer for the partitions of the latest survey.
  Offset end_of(NodeId source, std::int32_t partition) const;
  // The latest survey whose input has all been written to the source's topic, by all or by one of
  // the tasks that write it.
  SurveyNumber written_through(NodeId source) const;
  SurveyNumber written_through(NodeId source, std::int32_t writer) const;
  // Whether any survey after that one has found a new commit of the writer's.
  bool has_committed_since(NodeId source, std::int32_t writer, SurveyNumber survey) const;
  // The task furthest upstream that keeps `writer` from getting through that survey's input.
  TaskId task_behind(NodeId source, std::int32_t writer, SurveyNumber survey) const;
  // Whether nothing is on its way to the source. Of the reader's own inputs that are in
  // `processed`, only the records below those offsets count.
  bool is_drained_upstream(NodeId source, TaskId reader,
                           const std::map<NodeId, Offset>& processed) const;

 private:
  struct Partition {
    OffsetRange range;
    Offset committed = 0;
    SurveyNumber commit_seen_in = 0;
    SurveyedEnds ends;
    SurveyNumber committed_through = 0;
  };
  struct Source {
    std::int32_t subtopology = 0;
    std::vector<NodeId> upstream;
    std::vector<Partition> partitions;
    SurveyNumber written_through = 0;
  };
  using Place = std::pair<NodeId, std::int32_t>;

  bool ask(const std::vector<Place>& all, const std::vector<Place>& upstream);
  bool ask_for_ends(const std::vector<Place>& all, bool of_repartitions);
  std::vector<TopicPartition> names_of(const std::vector<Place>& places) const;
  Partition& at(Place place);
  const Partition* find(NodeId source, std::int32_t partition) const;

  const Layout& layout_;
  Ports ports_;
  Duration commit_interval_;
  std::map<NodeId, Source> sources_;
  SurveyNumber latest_ = 0;
  // By the steady clock.
  Timestamp due_at_ = no_timestamp;
  Duration last_cost_{0};
  // Surveys in a row that found no new commit.
  std::int64_t stalls_ = 0;
};

}  // namespace weir::worker
