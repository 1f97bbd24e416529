#include "weir/save_scenario.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/private_files.hpp"
#include "cluster/driver.hpp"
#include "format/read.hpp"
#include "format/write.hpp"
#include "records/record_json.hpp"

namespace weir {
namespace {

using Read = detail::Driver::Read;

// Nothing for an internal topic, which a file cannot expect anything of.
std::optional<format::Action> as_action(const Read& read, const format::Scenario& scenario) {
  if (!scenario.topics.contains(read.topic)) return std::nullopt;
  nlohmann::json records = nlohmann::json::array();
  for (const cluster::SeenRecord& seen : read.records)
    records.push_back(records::record_to_json(seen.record, scenario.topics.at(read.topic).format));
  return step::ExpectRecords{read.topic,
                             std::make_shared<const nlohmann::json>(std::move(records))};
}

// A file has no queries.
std::optional<format::Action> as_action(const detail::Driver::Lease& /*lease*/,
                                        const format::Scenario& /*scenario*/) {
  return std::nullopt;
}

template <class Step>
std::optional<format::Action> as_action(const Step& step, const format::Scenario& /*scenario*/) {
  return step;
}

format::Scenario scenario_of(const detail::Driver& driver, const std::string& topology) {
  const topologies::Cluster& cluster = driver.cluster();
  format::Scenario scenario = format::scenario_for({.name = topology,
                                                    .topology = cluster.options().topology,
                                                    .config = driver.options().config,
                                                    .checks = driver.options().checks,
                                                    .producers = driver.options().producers});
  scenario.instances = driver.options().instances;
  scenario.seed = driver.options().seed;

  for (const topologies::Site& release : cluster.releases()) {
    if (release.release > 0)
      scenario.topics.merge(format::scenario_for({.topology = release.topology}).topics);
    for (const TopicLayout& topic : release.layout.topics()) {
      if (topic.role != TopicRole::external) continue;
      scenario.topics.at(topic.name).partitions = cluster.first_partitions(topic.name);
      scenario.topics.at(topic.name).config = cluster.options().topic_configs.at(topic.name);
    }
  }
  for (const detail::Driver::Entry& entry : driver.story()) {
    std::optional<format::Action> action =
        std::visit([&](const auto& deed) { return as_action(deed, scenario); }, entry.deed);
    if (action) {
      scenario.steps.push_back({std::move(*action), entry.settle});
    } else if (entry.settle && !scenario.steps.empty()) {
      scenario.steps.back().settle = true;
    }
  }
  return scenario;
}

}  // namespace

void save_scenario(const TopologyTestDriver& driver, const std::string& topology,
                   const std::string& path) {
  const std::string text = format::write_scenario(scenario_of(driver.driver(), topology));
  // Whatever is beyond the format's limits must show now, and not at the replay.
  format::parse_scenario(text, {}, driver.driver().cluster().options().topology);
  try {
    write_private_file(path, text);
  } catch (const FileError& error) {
    throw Error(fmt::format("cannot write the scenario: {}", error.what()));
  }
}

}  // namespace weir
