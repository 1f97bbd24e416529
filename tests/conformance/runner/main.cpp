// Runs cases on Weir's engine, on a simulated cluster and directly. It reads {"scenario",
// "feedback"} from each line of standard input, and answers with a line in the form that
// docs/conformance.md gives.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/base64.hpp"
#include "engine.hpp"
#include "format/read.hpp"
#include "topology/describe.hpp"

namespace weir::conformance {
namespace {

using nlohmann::json;

json bytes_json(const std::optional<Bytes>& bytes) {
  return bytes ? json(to_base64(*bytes)) : json();
}

json record_json(const Record& record, std::size_t step) {
  json headers = json::array();
  for (const Header& header : record.headers) {
    headers.push_back(json::array({header.name, bytes_json(header.value)}));
  }
  return {{"step", step},
          {"key", bytes_json(record.key)},
          {"value", bytes_json(record.value)},
          {"ts", record.timestamp},
          {"headers", headers}};
}

// Weir's control topics have no counterpart.
bool is_internal(const TopicLayout& topic) {
  return topic.role == TopicRole::repartition || topic.role == TopicRole::changelog;
}

// One instance that gets one record at a time and commits it, as TopologyTestDriver does.
class LockstepRun {
 public:
  explicit LockstepRun(Engine& engine) : engine_(engine) {}

  // `feedback` has the topic of each internal record that Kafka Streams read after this input.
  void feed(std::size_t step, const InputRecord& input, const json& feedback) {
    engine_.produce(input);
    for (const json& topic : feedback) release(topic.get<std::string>());
    // What only Weir wrote must show in the outcome too.
    while (std::ranges::any_of(engine_.held,
                               [this](const auto& entry) { return release(entry.first); })) {
    }
    collect_writes(step);
    dropped_ = engine_.dropped();
  }

  json outcome() const {
    json internal = json::array();
    for (const TopicLayout& topic : engine_.layout().topics()) {
      if (is_internal(topic)) internal.push_back(topic.name);
    }
    return {{"describe", describe_text(engine_.layout().graph())},
            {"internal_topics", internal},
            {"dropped", dropped_},
            {"topics", written_}};
  }

 private:
  void collect_writes(std::size_t step) {
    const std::vector<std::string> sources = external_sources(engine_.layout().graph());
    for (const TopicLayout& topic : engine_.layout().topics()) {
      const bool is_sink =
          topic.role == TopicRole::external && std::ranges::count(sources, topic.name) == 0;
      if (!is_sink && !is_internal(topic)) continue;
      std::vector<json>& records = written_[topic.name];
      for (const Record& record : engine_.read_new(topic.name))
        records.push_back(record_json(record, step));
    }
  }

  // False if nothing is held for the topic.
  bool release(const std::string& topic) {
    const auto queue = engine_.held.find(topic);
    if (queue == engine_.held.end() || queue->second.empty()) return false;
    const Record record = std::move(queue->second.front());
    queue->second.pop_front();
    engine_.produce({topic, record.key, record.value, record.timestamp, 0, record.headers});
    return true;
  }

  Engine& engine_;
  std::map<std::string, std::vector<json>> written_;
  std::int64_t dropped_ = 0;
};

std::vector<InputRecord> inputs_of(const format::Scenario& scenario) {
  std::vector<InputRecord> inputs;
  for (const format::Step& step : scenario.steps) {
    const std::vector<InputRecord>& records = std::get<step::Produce>(step.action).records;
    inputs.insert(inputs.end(), records.begin(), records.end());
  }
  return inputs;
}

// After an error, the outcome is that of the steps before it.
json run_inputs(Engine& engine, const format::Scenario& scenario, const json& feedback) {
  LockstepRun run(engine);
  const std::vector<InputRecord> inputs = inputs_of(scenario);
  for (std::size_t step = 0; step < inputs.size(); ++step) {
    try {
      run.feed(step, inputs[step], step < feedback.size() ? feedback[step] : json::array());
    } catch (const std::exception& error) {
      json outcome = run.outcome();
      outcome.update({{"error", error.what()}, {"stopped_at", step}});
      return outcome;
    }
  }
  return run.outcome();
}

json run_case(const json& request) {
  try {
    const format::Scenario scenario = format::parse_scenario(request.at("scenario").dump(), ".");
    const json& feedback = request.at("feedback");
    json outcome = run_inputs(*start_on_cluster(scenario), scenario, feedback);
    if (const std::unique_ptr<Engine> direct = start_directly(scenario))
      outcome["direct"] = run_inputs(*direct, scenario, feedback);
    return outcome;
  } catch (const std::exception& error) {
    return {{"error", error.what()}, {"stopped_at", nullptr}};
  }
}

}  // namespace
}  // namespace weir::conformance

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << weir::conformance::run_case(nlohmann::json::parse(line)) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
