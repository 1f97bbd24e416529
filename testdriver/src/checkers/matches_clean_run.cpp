// The clean run reads the input in the order in which this run first did, so a topology may depend
// on that order. A difference counts only if nothing but the faults and the commits can explain it.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "checkers/clean_runs.hpp"
#include "checkers/evidence/consumption.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;
using Input = Feed::Input;

// A global table's records belong to no task, and go before the first that came after them.
std::vector<Input> inputs_as_read(const topologies::Application& application) {
  const std::deque<Input>& inputs = application.journal().inputs;
  std::map<const broker::LogEntry*, std::size_t> unread;
  std::deque<std::size_t> global;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TopicLayout* topic = application.topic(inputs[i].log->name().topic);
    if (topic != nullptr && topic->global) {
      global.push_back(i);
    } else {
      unread[&inputs[i].log->at(inputs[i].offset)] = i;
    }
  }
  std::vector<Input> read;
  const auto add_global_before = [&](std::size_t index) {
    for (; !global.empty() && global.front() < index; global.pop_front())
      read.push_back(inputs[global.front()]);
  };
  for_each_committed(application.journal(),
                     [&](const journal::Attempt&, const journal::TaskEvent& event) {
                       const auto input = unread.extract(event.entry);
                       if (input.empty()) return;
                       add_global_before(input.mapped());
                       read.push_back(inputs[input.mapped()]);
                     });
  add_global_before(inputs.size());
  return read;
}

// A table's updates can be merged by a cache, so only its last values count.
bool gets_table_updates(const Layout& layout, const std::string& topic) {
  const std::vector<NodeSpec>& nodes = layout.graph().nodes;
  std::vector<bool> behind_table(nodes.size());
  std::set<std::string_view> topics;
  // A round crosses at least one more topic.
  for (std::size_t round = 0; round <= layout.graph().subtopologies.size(); ++round) {
    for (NodeId id = 0; id < nodes.size(); ++id) {
      const NodeSpec& node = nodes[id];
      behind_table[id] =
          node.kind == NodeKind::table || node.kind == NodeKind::aggregate ||
          node.kind == NodeKind::window_aggregate || node.kind == NodeKind::suppress ||
          (node.kind == NodeKind::source && topics.contains(node.topic)) ||
          std::ranges::any_of(node.parents,
                              [&](NodeId parent) -> bool { return behind_table[parent]; });
      if (behind_table[id] && node.kind == NodeKind::sink) topics.insert(node.topic);
    }
  }
  return topics.contains(topic);
}

// Whether one key of the topic can come from several tasks, in an order that nothing fixes.
bool tasks_may_race(const Layout& layout, const std::string& topic) {
  const Graph& graph = layout.graph();
  std::size_t writers = 0;
  for (const TaskId task : layout.tasks()) {
    const Subtopology& part = layout.subtopology(task);
    std::vector<bool> rekeyed(graph.nodes.size());
    bool writes = false;
    for (const NodeId id : part.nodes) {
      const NodeSpec& node = graph.nodes[id];
      rekeyed[id] =
          node.changes_key ||
          std::ranges::any_of(node.parents, [&](NodeId parent) -> bool { return rekeyed[parent]; });
      // Tasks of one sub-topology have different keys, unless a node changes them.
      writes = writes || (node.kind == NodeKind::sink && node.topic == topic &&
                          (task.partition == 0 || rekeyed[id]));
    }
    writers += writes ? 1 : 0;
  }
  return writers > 1;
}

// What can sway a run's results besides its input.
struct Circumstances {
  // A record, and how many like it the task had read before.
  using Read = std::tuple<NodeId, std::optional<Bytes>, Timestamp, std::optional<Bytes>, int>;

  explicit Circumstances(const topologies::Application& application) {
    const journal::Journal& journal = application.journal();
    std::map<std::pair<TaskId, Read>, int> seen;
    std::set<const broker::LogEntry*> entries;
    for_each_committed(journal, [&](const journal::Attempt&, const journal::TaskEvent& event) {
      uses_wall_clock =
          uses_wall_clock || event.kind == Kind::alarm_fired || event.kind == Kind::clock_read;
      advanced = advanced || event.kind == Kind::advance_requested;
      if (event.kind == Kind::global_read) {
        const journal::Journal::Page& page = journal.pages[static_cast<std::size_t>(event.number)];
        for (const detail::StoredRow& row : page.rows)
          global_rows.emplace_back(page.key, row.value);
      }
      if (event.kind != Kind::consumed || !entries.insert(event.entry).second) return;
      const Record& record = event.entry->record;
      const Layout& layout = application.layout();
      if (is_watermark(layout.topic(layout.topic_of(event.subject)), record)) return;
      read_after_advance =
          read_after_advance || (advanced && !layout.graph().nodes[event.subject].repartition);
      // Also without its value, which a fault upstream may have changed.
      for (const std::optional<Bytes>& value : {record.value, std::optional<Bytes>()}) {
        Read read{event.subject, record.key, record.timestamp, value, 0};
        std::get<4>(read) = seen[{event.task, read}]++;
        reads[event.task].push_back(std::move(read));
      }
    });
    std::ranges::sort(global_rows);
  }

  // The first task that read two records in one order here, and in the other there.
  std::optional<TaskId> task_in_other_order(const Circumstances& other) const {
    for (const auto& [task, own] : reads) {
      const auto theirs = other.reads.find(task);
      if (theirs == other.reads.end()) continue;
      std::map<Read, std::size_t> places;
      for (const Read& read : theirs->second) places.emplace(read, places.size());
      std::size_t last = 0;
      for (const Read& read : own) {
        const auto place = places.find(read);
        if (place != places.end() && std::exchange(last, place->second) > place->second)
          return task;
      }
    }
    return std::nullopt;
  }

  std::map<TaskId, std::vector<Read>> reads;
  std::vector<std::pair<Bytes, Bytes>> global_rows;
  bool uses_wall_clock = false;
  bool advanced = false;
  bool read_after_advance = false;
};

// Why no clean run can have had the same input; empty if one can.
std::string_view why_input_differs(const topologies::Application& application) {
  if (!application.any_live()) return "no instance runs at the end";
  if (application.journal().initial_state) return "the run began with state";
  return {};
}

class CleanComparison {
 public:
  CleanComparison(const topologies::Application& application, const Evidence& evidence)
      : application_(application),
        evidence_(evidence),
        feed_(one_at_a_time(inputs_as_read(application))) {
    feed_.when = "in a clean run that reads the same input in the same order";
    feed_.uncached = false;
  }

  void run(Findings& findings) {
    const CleanRun clean(application_, feed_);
    if (const std::optional<std::string> error = clean.error()) {
      return findings.warn(
          "matches_clean_run: the results were not compared, as the clean run stops: " + *error);
    }
    expected_ = {histories_of(clean.application()), feed_.when};
    const NamedHistories actual{histories_of(application_), "in this run"};
    for (const NodeSpec* sink : output_sinks(evidence_.layout.graph())) {
      const std::optional<ResultsDiffer> found = difference(*sink, actual);
      if (!found) continue;
      if (const std::string excuse = excuse_for(*sink, clean); !excuse.empty()) {
        findings.warn(fmt::format("matches_clean_run: topic '{}' was not compared, as {}",
                                  sink->topic, excuse));
        continue;
      }
      findings.fail(Property::matches_clean_run, found->topic, found->message);
      return clean.tell();
    }
  }

 private:
  std::optional<ResultsDiffer> difference(const NodeSpec& sink, const NamedHistories& other) const {
    Compared how = evidence_.settings.exactly_once ? Compared::events : Compared::distinct_events;
    if (gets_table_updates(evidence_.layout, sink.topic))
      how = tasks_may_race(evidence_.layout, sink.topic) ? Compared::raced_values
                                                         : Compared::last_values;
    return difference_in(sink, how, other, expected_, evidence_.print);
  }

  bool differs_with(const NodeSpec& sink, const Feed& feed) const {
    return difference(sink, {histories_of(CleanRun(application_, feed).application())}).has_value();
  }

  // Empty if there is none.
  std::string excuse_for(const NodeSpec& sink, const CleanRun& clean) const {
    const journal::Journal& journal = application_.journal();
    if (!journal.rewinds.empty()) return "an input was rewound";
    if (journal.topics_changed || !journal.replayable) return "a topic was changed";
    const Circumstances own(application_);
    const Circumstances theirs(clean.application());
    if (own.uses_wall_clock || theirs.uses_wall_clock) return "a processor goes by the wall clock";
    if (own.read_after_advance) return "stream time was advanced before the input's end";
    if (std::ranges::any_of(journal.calls, [](const auto& call) { return call.error != nullptr; }))
      return "a call of an effect failed";
    if (own.global_rows != theirs.global_rows)
      return "a global table had other rows when it was read";
    if (own.task_in_other_order(theirs))
      return "records crossed a repartition in another order than in the clean run";

    const auto differs = [&](const Feed& feed) { return differs_with(sink, feed); };
    if (std::ranges::any_of(with_other_answers(feed_, journal.system_uses), differs) ||
        (kernel::entropy_was_drawn() && differs(feed_)))
      return "it depends on the system's clock or on random numbers";
    // Behind a repartition, how far stream time has got is a matter of timing too.
    if (has_time_limits() && !is_paced() &&
        std::ranges::any_of(by_partition(application_, {}), differs))
      return "it depends on how far one partition trails another";
    return {};
  }

  bool has_time_limits() const { return !evidence_.layout.order().limits().empty(); }

  // Each record was dealt with before the next came, as in the clean run.
  bool is_paced() const {
    return std::ranges::all_of(application_.journal().inputs, &Input::after_rest);
  }

  const topologies::Application& application_;
  const Evidence& evidence_;
  Feed feed_;
  NamedHistories expected_;
};

}  // namespace

void check_matches_clean_run(const topologies::Application& application, const Evidence& evidence,
                             Findings& findings) {
  if (application.journal().inputs.empty()) return;
  if (const std::string_view reason = why_input_differs(application); !reason.empty()) {
    return findings.warn(
        fmt::format("matches_clean_run: the results were not compared, as {}", reason));
  }
  CleanComparison(application, evidence).run(findings);
}

}  // namespace weir::checkers
