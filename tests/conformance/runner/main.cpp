// Runs cases on Weir's engine in the simulator. It reads {"scenario", "feedback"} from each line of
// standard input, and answers with a line in the form that docs/conformance.md gives.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/base64.hpp"
#include "format/read.hpp"
#include "held_log.hpp"
#include "support/lone_application.hpp"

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
  explicit LockstepRun(const format::Scenario& scenario)
      : cluster_({.topology = scenario.only().topology,
                  .config = scenario.only().config,
                  .seed = scenario.seed,
                  .decorate_log = [this](Log& log) { return make_held_log(log, held_); }}) {
    for (const TopicLayout& topic : cluster_.layout().topics()) {
      if (topic.role == TopicRole::repartition) held_[topic.name] = {};
    }
    cluster_.start(0);
    settle();
  }

  // `feedback` has the topic of each internal record that Kafka Streams read after this input.
  void feed(std::size_t step, const InputRecord& input, const json& feedback) {
    cluster_.produce(input);
    settle();
    for (const json& topic : feedback) release(topic.get<std::string>());
    // What only Weir wrote must show in the outcome too.
    while (std::ranges::any_of(held_, [this](const auto& entry) { return release(entry.first); })) {
    }
    collect_writes(step);
    dropped_ = cluster_.journal().committed_drops();
  }

  json outcome() const {
    json internal = json::array();
    for (const TopicLayout& topic : cluster_.layout().topics()) {
      if (is_internal(topic)) internal.push_back(topic.name);
    }
    return {{"describe", cluster_.topology()().describe()},
            {"internal_topics", internal},
            {"dropped", dropped_},
            {"topics", written_}};
  }

 private:
  void collect_writes(std::size_t step) {
    const std::vector<std::string> sources = external_sources(cluster_.layout().graph());
    for (const TopicLayout& topic : cluster_.layout().topics()) {
      const bool is_sink =
          topic.role == TopicRole::external && std::ranges::count(sources, topic.name) == 0;
      if (!is_sink && !is_internal(topic)) continue;
      const broker::Partition& log = cluster_.brokers().topics.at({topic.name, 0});
      std::vector<json>& records = written_[topic.name];
      for (Offset& offset = read_to_[topic.name]; offset < log.high_watermark(); ++offset) {
        if (log.at(offset).committed()) records.push_back(record_json(log.at(offset).record, step));
      }
    }
  }

  // False if nothing is held for the topic.
  bool release(const std::string& topic) {
    const auto queue = held_.find(topic);
    if (queue == held_.end() || queue->second.empty()) return false;
    const Record& record = queue->second.front();
    cluster_.produce({topic, record.key, record.value, record.timestamp, 0, record.headers});
    queue->second.pop_front();
    settle();
    return true;
  }

  void settle() {
    cluster_.settle();
    if (const auto error = cluster_.hosts().at(0).error()) std::rethrow_exception(error);
  }

  std::map<std::string, std::vector<json>> written_;
  std::map<std::string, Offset> read_to_;
  std::int64_t dropped_ = 0;
  HeldRecords held_;
  testing_support::LoneApplication cluster_;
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
json run_inputs(const format::Scenario& scenario, const json& feedback) {
  LockstepRun run(scenario);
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
    return run_inputs(format::parse_scenario(request.at("scenario").dump(), "."),
                      request.at("feedback"));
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
