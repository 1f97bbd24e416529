#include "report/run_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "report/paths.hpp"

namespace weir::report {

RunReport::RunReport(const format::Scenario& scenario, run::RunOptions& options,
                     const std::function<void()>& on_news)
    : scenario_(scenario) {
  if (scenario.loops) {
    options.story = [this, on_news](std::string_view line) {
      story_.push_back(script_string(line));
      if (on_news) on_news();
    };
  } else if (!has_upgrade(scenario)) {
    chronicles_.resize(scenario.applications.size());
  }
  for (Chronicle& chronicle : chronicles_) {
    chronicle.on_news = on_news;
    options.followers.push_back(&chronicle);
  }
}

std::vector<std::string> RunReport::remarks() const {
  std::vector<std::string> lines;
  if (has_upgrade(scenario_)) lines.emplace_back("A run with an upgrade step is not drawn.");
  for (const Chronicle& chronicle : chronicles_) {
    if (!chronicle.is_attached()) continue;
    for (const std::string& line : chronicle.waits.lines())
      lines.push_back(chronicle.application().journal().label + line);
  }
  return lines;
}

std::vector<Explanation> RunReport::explain(const std::vector<std::string>& keys) const {
  std::vector<Explanation> explanations;
  for (const Chronicle& chronicle : chronicles_) {
    if (keys.empty() || !chronicle.is_attached()) continue;
    const Paths paths(chronicle, scenario_);
    for (const std::string& key : keys) {
      Explanation& added = explanations.emplace_back(report::explain(paths, key));
      if (chronicles_.size() == 1) continue;
      added.text.insert(0, chronicle.application().journal().label);
      nlohmann::json named = *added.json;
      named["application"] = chronicle.application().id();
      added.json = std::make_shared<const nlohmann::json>(std::move(named));
    }
  }
  return explanations;
}

std::vector<RunData> RunReport::data(const std::optional<checkers::Failure>& failure) const {
  if (scenario_.loops) return {{"", fmt::format(R"({{"story":[{}]}})", fmt::join(story_, ","))}};
  std::vector<RunData> all;
  for (const Chronicle& chronicle : chronicles_) {
    if (!chronicle.is_attached()) continue;
    all.push_back({chronicles_.size() > 1 ? chronicle.application().id() : "",
                   run_data(Paths(chronicle, scenario_), failure)});
  }
  return all;
}

}  // namespace weir::report
