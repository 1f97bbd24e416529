// Each input record's way through the topology, in words.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/scenario.hpp"
#include "report/lineage.hpp"
#include "report/lookups.hpp"

namespace weir::report {

// One thing that a node did with a record, or with a result that the record is part of.
struct Stop {
  NodeId node = 0;
  // How many times the path has forked before it.
  int depth = 0;
  // read, passed, stopped, dropped, diverted, stored, held, waited, released, matched, written,
  // failed or global.
  std::string_view outcome;
  int instance = -1;
  // Empty where no task was at work.
  std::optional<TaskId> task;
  Fate fate = Fate::committed;
  // 0 if the event log has no event for it.
  std::uint32_t moment = 0;
  // Each {} stands for the next argument, and each {r} for the input record that it numbers. So
  // no content of a record is in the pattern itself.
  std::string pattern;
  std::vector<std::string> arguments;

  std::string_view reason;
  StreamTime clock;
  Timestamp until = no_timestamp;
  std::optional<Window> window;
  // The upstream task that held its task back.
  std::optional<TaskId> waits_for;
  // For a join that found nothing: the row or partner that came later.
  Index came_later = none;
  // The record that a sink wrote.
  Lineage::Place written{};
};

struct Path {
  std::vector<Stop> stops;
  // There were more than were asked for.
  bool cut = false;
  // The first of these that it met in committed work: dropped, diverted, held, written (to an
  // output), stopped, stored. Or else failed, uncommitted or unread.
  std::string_view verdict;
};

class Paths {
 public:
  // Both must outlive it.
  Paths(const EventLog& event_log, const format::Scenario& scenario)
      : event_log_(event_log),
        scenario_(scenario),
        lineage_(trace_lineage(event_log)),
        lookups_(*this) {}

  Index size() const { return std::ssize(application().journal().inputs); }
  const journal::Journal::Input& input(Index record) const {
    return application().journal().inputs[static_cast<std::size_t>(record)];
  }
  const Record& record(Index index) const {
    return input(index).log->at(input(index).offset).record;
  }
  const records::RecordFormat& format(Index record) const {
    return scenario_.topics.at(input(record).log->name().topic).format;
  }
  // For a source or a sink.
  records::RecordFormat format_at(NodeId node) const;
  // As the topology's extractor has it, once the record has been read.
  Timestamp event_time(Index index) const;
  Path path(Index record, std::size_t most_stops) const;

  const EventLog& event_log() const { return event_log_; }
  const topologies::Application& application() const { return event_log_.application(); }
  const Graph& graph() const { return application().layout().graph(); }
  const format::Scenario& scenario() const { return scenario_; }
  const Lineage& lineage() const { return lineage_; }
  const Lookups& lookups() const { return lookups_; }

 private:
  const EventLog& event_log_;
  const format::Scenario& scenario_;
  Lineage lineage_;
  // Last, as it is made from the others.
  Lookups lookups_;
};

}  // namespace weir::report
