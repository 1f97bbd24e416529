#include "report/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "report/paths.hpp"

namespace weir::report {

RunReport::RunReport(const format::Scenario& scenario, run::RunOptions& options,
                     const std::function<void()>& on_event)
    : scenario_(scenario) {
  if (scenario.loops) {
    options.story = [this, on_event](std::string_view line) {
      story_.push_back(script_string(line));
      if (on_event) on_event();
    };
  } else if (!has_upgrade(scenario)) {
    event_logs_.resize(scenario.applications.size());
  }
  for (EventLog& event_log : event_logs_) {
    event_log.on_event = on_event;
    options.followers.push_back(&event_log);
  }
}

std::vector<std::string> RunReport::remarks() const {
  std::vector<std::string> lines;
  if (has_upgrade(scenario_)) lines.emplace_back("A run with an upgrade step is not drawn.");
  for (const EventLog& event_log : event_logs_) {
    if (!event_log.is_attached()) continue;
    for (const std::string& line : event_log.waits.lines())
      lines.push_back(event_log.application().journal().label + line);
  }
  return lines;
}

std::vector<Explanation> RunReport::explain(const std::vector<std::string>& keys) const {
  std::vector<Explanation> explanations;
  for (const EventLog& event_log : event_logs_) {
    if (keys.empty() || !event_log.is_attached()) continue;
    const Paths paths(event_log, scenario_);
    for (const std::string& key : keys) {
      Explanation& added = explanations.emplace_back(report::explain(paths, key));
      if (event_logs_.size() == 1) continue;
      added.text.insert(0, event_log.application().journal().label);
      added.json["application"] = event_log.application().id();
    }
  }
  return explanations;
}

std::vector<RunData> RunReport::data(const std::optional<checkers::Failure>& failure) const {
  if (scenario_.loops) return {{"", fmt::format(R"({{"story":[{}]}})", fmt::join(story_, ","))}};
  std::vector<RunData> all;
  for (const EventLog& event_log : event_logs_) {
    if (!event_log.is_attached()) continue;
    all.push_back({event_logs_.size() > 1 ? event_log.application().id() : "",
                   run_data(Paths(event_log, scenario_), failure)});
  }
  return all;
}

}  // namespace weir::report
