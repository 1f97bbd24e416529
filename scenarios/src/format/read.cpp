#include "format/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checkers/evidence/property.hpp"
#include "config/settings.hpp"
#include "config/values.hpp"
#include "inline/topology.hpp"

#include "base/names.hpp"
#include "document/field.hpp"
#include "document/input_file.hpp"
#include "document/json_text.hpp"
#include "document/json_value.hpp"
#include "document/limits.hpp"
#include "format/initial_state.hpp"
#include "format/read_checks.hpp"
#include "format/read_faults.hpp"
#include "format/read_steps.hpp"
#include "format/registry.hpp"
#include "format/spellings.hpp"
#include "topology/graph.hpp"

namespace weir::format {
namespace {

using Topics = std::map<std::string, records::ScenarioTopic>;

enum class Steps : bool { skip, read };

void check_format(const document::Field& format) {
  const std::int64_t version = document::as_int64(format.json()).value_or(0);
  if (version > scenario_format) {
    format.fail(fmt::format("format {} is newer than this Weir, which reads format {}", version,
                            scenario_format));
  }
  if (version != scenario_format) format.fail_expecting(std::to_string(scenario_format));
}

Config read_config(const document::Field& properties) {
  const config::Properties read = read_settings(properties);
  for (const auto& [name, value] : read) {
    try {
      config::check_property(name, value);
    } catch (const ConfigError& error) {
      properties.at(name).fail(error.what());
    }
  }
  Config config;
  config::override_with(config, {read.begin(), read.end()});
  return config;
}

void refuse_contradictions(const document::Field& properties, Config config) {
  try {
    config::Settings::from(config.set("application.id", "app"));
  } catch (const ConfigError& error) {
    properties.fail(error.what());
  }
}

std::optional<Encoding> read_encoding(const std::optional<document::Field>& name) {
  if (!name) return std::nullopt;
  return static_cast<Encoding>(name->choice("encoding", coordination::encoding_names));
}

Topics read_declared_topics(const document::Field& topics) {
  Topics declared;
  for (const auto& [name, fields] : topics.members()) {
    fields.allow_only({"partitions", "key", "value", "producer", "config"});
    records::ScenarioTopic& topic = declared[name];
    if (const auto partitions = fields.find("partitions")) {
      topic.partitions =
          static_cast<std::int32_t>(partitions->integer(1, document::max_partitions));
    }
    topic.declared_key = read_encoding(fields.find("key"));
    topic.declared_value = read_encoding(fields.find("value"));
    if (const auto config = fields.find("config")) topic.config = read_topic_config(*config);
    if (const auto producer = fields.find("producer"))
      topic.producer = static_cast<ProducerKind>(producer->choice("producer", producer_names));
  }
  return declared;
}

std::uint64_t read_seed(const document::Field& seed) {
  if (seed.json().is_number_unsigned()) return seed.json().get<std::uint64_t>();
  const std::int64_t number = document::as_int64(seed.json()).value_or(-1);
  if (number < 0) seed.fail_expecting("a whole number that is not negative and fits 64 bits");
  return static_cast<std::uint64_t>(number);
}

Topology build_registered(const RegisteredTopology& registered) {
  try {
    return registered.topology();
  } catch (const std::exception& error) {
    throw document::ScenarioError(
        fmt::format("topology '{}' cannot be built: {}", registered.name, error.what()));
  }
}

// Sets the scenario's factory, and returns what it builds.
Topology read_topology(const document::Field& source, const Topics& declared,
                       const TopologyFactory& known, Scenario& scenario) {
  scenario.topology_source = source.copy();
  if (source.is_list()) {
    scenario.topology = inlined::read_inline_topology(source, declared);
    return scenario.topology();
  }
  if (!source.is_string()) source.fail_expecting("a registered name or a list of nodes");
  try {
    const RegisteredTopology registered =
        known ? RegisteredTopology{.name = source.string(), .topology = known}
              : find_topology(source.string());
    scenario.checks = {.waive_key_ownership = registered.checks.waive_key_ownership,
                       .waive_serde = registered.checks.waive_serde};
    scenario.topology = registered.topology;
    return build_registered(registered);
  } catch (const Error& error) {
    source.fail(error.what());
  }
}

Format format_of(const detail::CodecPtr& codec, std::optional<Encoding> declared = std::nullopt) {
  Format format = codec ? codec->format() : Format{};
  if (declared) format.encoding = *declared;
  return format;
}

Topics topics_of(const Graph& graph, const Config& config, const Topics& declared) {
  Topics topics;
  // A topic that is both read and written takes its source's format, which `produce` must write.
  for (const NodeKind kind : {NodeKind::source, NodeKind::sink}) {
    for (const NodeSpec& node : graph.nodes) {
      if (node.kind != kind || node.repartition || topics.contains(node.topic)) continue;
      records::ScenarioTopic& topic = topics[node.topic];
      if (declared.contains(node.topic)) topic = declared.at(node.topic);
      topic.format = {.key = format_of(node.key, topic.declared_key),
                      .value = format_of(node.value, topic.declared_value)};
    }
  }
  // A dead letter has the bytes of any input, whole or not.
  const auto dead_letters = config.properties().find("errors.dead.letter.queue.topic.name");
  if (dead_letters == config.properties().end()) return topics;
  const std::string name = config::with_environment(dead_letters->first, dead_letters->second);
  records::ScenarioTopic topic =
      declared.contains(name) ? declared.at(name) : records::ScenarioTopic();
  topic.format = {.key = {topic.declared_key.value_or(Encoding::string)},
                  .value = {topic.declared_value.value_or(Encoding::string)}};
  topics.emplace(name, topic);
  return topics;
}

void refuse_unused_topics(const document::Field& declared, const Topics& used) {
  for (const auto& [name, fields] : declared.members()) {
    if (used.contains(name)) continue;
    std::vector<std::string> names;
    names.reserve(used.size());
    for (const auto& [known, topic] : used) names.push_back(known);
    fields.fail(fmt::format("the topology has no input or output topic '{}'.{}",
                            document::shortened(name), suggest(name, names)));
  }
}

StepContext context_for(const Graph& graph, const Topics& topics,
                        const std::filesystem::path& base_directory) {
  StepContext context{.base_directory = base_directory};
  for (const NodeSpec& node : graph.nodes) {
    if (node.kind != NodeKind::source || node.repartition) continue;
    context.sources[node.topic] = topics.at(node.topic);
  }
  std::int32_t most_partitions = 1;
  for (const auto& [name, topic] : topics) {
    context.topics[name] = {.topic = name, .format = topic.format, .partitions = topic.partitions};
    most_partitions = std::max(most_partitions, topic.partitions);
  }
  for (const StoreSpec& store : graph.stores) {
    context.stores[store.name] = {
        .format = {.key = format_of(store.key), .value = format_of(store.value)},
        .partitions = most_partitions};
  }
  return context;
}

// A topic keeps the format of the first topology that has it, and stays usable after the last.
step::Upgrade change_topology(const document::Field& source, const Topics& declared,
                              Scenario& scenario, StepContext& context) {
  Scenario next;
  const Topology topology = read_topology(source, declared, {}, next);
  scenario.topics.merge(topics_of(graph_of(topology), scenario.config, declared));
  StepContext changed = context_for(graph_of(topology), scenario.topics, {});
  context.sources.merge(changed.sources);
  context.topics = std::move(changed.topics);
  context.stores = std::move(changed.stores);
  for (const auto waived : {&Checks::waive_key_ownership, &Checks::waive_serde}) {
    for (const std::string& name : next.checks.*waived) {
      if (std::ranges::count(scenario.checks.*waived, name) == 0)
        (scenario.checks.*waived).push_back(name);
    }
  }
  if (source.is_string()) return {.how = {next.topology}, .name = source.string()};
  return {.how = {next.topology}, .nodes = document::compact_text(source.json())};
}

// `topics` can also declare those that only a later topology has.
Topics topics_with_upgrades(const document::Field& root, const Topics& declared,
                            Scenario scenario) {
  const std::optional<document::Field> steps = root.find("steps");
  if (!steps || !steps->is_list()) return scenario.topics;
  StepContext ignored;
  for (const document::Field& step : steps->items()) {
    if (const auto upgrade = step.is_object() ? step.find("upgrade") : std::nullopt)
      change_topology(upgrade->at("topology"), declared, scenario, ignored);
  }
  return scenario.topics;
}

Scenario read_document(const document::Field& root, const std::filesystem::path& base_directory,
                       Steps steps, const TopologyFactory& known) {
  // A newer format explains unknown fields, so it is reported before them.
  if (const auto format = root.find("format")) check_format(*format);
  root.allow_only({"format", "name", "comment", "topology", "config", "topics", "instances", "seed",
                   "require", "budgets", "waive", "pace", "state", "steps", "$schema"});
  check_format(root.at("format"));

  // Only editors use it.
  if (const auto schema = root.find("$schema"); schema && !schema->is_string())
    schema->fail_expecting("a string");

  Scenario scenario;
  if (const auto name = root.find("name")) scenario.name = name->string();
  if (const auto comment = root.find("comment")) scenario.comment = comment->string();
  if (const auto config = root.find("config")) scenario.config = read_config(*config);
  // Only version 0.1.0 saved failures with no guarantee, and its default was at-least-once.
  if (scenario.name.starts_with(counterexample_prefix) &&
      !scenario.config.properties().contains(config::guarantee_property)) {
    scenario.config.set(config::guarantee_property, config::guarantee_name(false));
  }
  if (const auto instances = root.find("instances")) {
    scenario.instances = static_cast<int>(instances->integer(0, document::max_instances));
  }
  if (const auto seed = root.find("seed")) scenario.seed = read_seed(*seed);
  if (const auto pace = root.find("pace")) scenario.pace = pace->boolean();

  const std::optional<document::Field> topics = root.find("topics");
  const Topics declared = topics ? read_declared_topics(*topics) : Topics();
  const Topology topology = read_topology(root.at("topology"), declared, known, scenario);
  read_checks(root, graph_of(topology), scenario.checks);
  scenario.topics = topics_of(graph_of(topology), scenario.config, declared);
  if (topics) refuse_unused_topics(*topics, topics_with_upgrades(root, declared, scenario));

  if (steps == Steps::read) {
    // Without steps, the command line may still add to the config.
    if (const auto config = root.find("config")) refuse_contradictions(*config, scenario.config);
    document::RecordCount count;
    if (const auto state = root.find("state")) {
      scenario.initial_state = std::make_shared<const journal::InitialState>(
          read_initial_state(*state, graph_of(topology), base_directory, count));
    }
    StepContext context = context_for(graph_of(topology), scenario.topics, base_directory);
    context.change_topology = [&](const document::Field& source) {
      return change_topology(source, declared, scenario, context);
    };
    context.grow_topic = [&](const std::string& topic, std::int32_t partitions) {
      const auto grow = [&](std::int32_t& held) { held = std::max(held, partitions); };
      if (context.sources.contains(topic)) grow(context.sources.at(topic).partitions);
      if (context.topics.contains(topic)) grow(context.topics.at(topic).partitions);
    };
    context.count = &count;
    scenario.steps = read_steps(root.at("steps"), context);
    scenario.held_bytes = count.held_bytes();
  }
  return scenario;
}

Scenario read_file(const std::filesystem::path& file, Steps steps, const TopologyFactory& known) {
  Scenario scenario;
  read_json_file(file, [&](const document::Field& root) {
    scenario = read_document(root, file.parent_path(), steps, known);
  });
  return scenario;
}

}  // namespace

void read_json_file(const std::filesystem::path& file,
                    const std::function<void(const document::Field&)>& read) {
  try {
    const nlohmann::json document = document::parse_file_json(
        document::InputFile(file).read_all(document::size_limits().scenario_bytes));
    read(document::Field(document));
  } catch (const document::JsonSyntaxError& error) {
    throw document::ScenarioError(
        fmt::format("{}:{}:{}: {}", file.string(), error.line(), error.column(), error.what()));
  } catch (const document::ScenarioError& error) {
    throw document::ScenarioError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Scenario read_scenario(const std::filesystem::path& file, const TopologyFactory& known) {
  return read_file(file, Steps::read, known);
}

Scenario read_scenario_without_steps(const std::filesystem::path& file) {
  return read_file(file, Steps::skip, {});
}

Scenario parse_scenario(std::string_view text, const std::filesystem::path& base_directory,
                        const TopologyFactory& known) {
  try {
    const nlohmann::json document = document::parse_file_json(text);
    return read_document(document::Field(document), base_directory, Steps::read, known);
  } catch (const document::JsonSyntaxError& error) {
    throw document::ScenarioError(
        fmt::format("{}:{}: {}", error.line(), error.column(), error.what()));
  }
}

Scenario scenario_for(const RegisteredTopology& registered) {
  Scenario scenario;
  scenario.topology_source = std::make_shared<const nlohmann::json>(registered.name);
  scenario.topology = registered.topology;
  scenario.config = registered.config;
  scenario.checks = registered.checks;
  const Topology topology = build_registered(registered);
  scenario.topics = topics_of(graph_of(topology), scenario.config, {});
  try {
    checkers::require_fit(registered.checks, graph_of(topology));
    checkers::require_fit(registered.producers, graph_of(topology));
  } catch (const Error& error) {
    throw document::ScenarioError(fmt::format("topology '{}': {}", registered.name, error.what()));
  }
  for (const auto& [topic, producer] : registered.producers)
    scenario.topics.at(topic).producer = producer;
  return scenario;
}

}  // namespace weir::format
