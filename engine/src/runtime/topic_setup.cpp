#include "runtime/topic_setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/internal_topics.hpp"
#include "support/time.hpp"

namespace weir {

TopicSetup::TopicSetup(Topology topology, const Settings& settings, Log& log, Clock& clock,
                       Logger& logger)
    : topology_(std::move(topology)),
      settings_(settings),
      admin_(log.admin()),
      clock_(clock),
      logger_(logger),
      give_up_at_(after(clock.steady(), settings.startup_timeout)) {}

Progress TopicSetup::step() {
  const Status status = advance();
  if (succeeded(status, "set up the topics")) {
    give_up_at_ = after(clock_.steady(), settings_.startup_timeout);
    return Progress::worked;
  }
  if (clock_.steady() < give_up_at_) return Progress::blocked;
  const auto brokers = settings_.client.find("bootstrap.servers");
  throw StartupTimeout(
      fmt::format("no answer from the brokers{} within {} ms (startup.timeout.ms): {}",
                  brokers == settings_.client.end() ? "" : " at " + brokers->second,
                  settings_.startup_timeout.count(), status.message));
}

Status TopicSetup::advance() {
  switch (state_) {
    case State::finding_external:
      return find_external();
    case State::finding_internal:
      return find_internal();
    case State::creating:
      return create();
    case State::checking:
      return check();
    case State::done:
      break;
  }
  return {};
}

Status TopicSetup::find_external() {
  const std::vector<std::string> names = external_topics(topology_.graph(), settings_.errors);
  const auto found = admin_.describe_topics(names);
  if (!found.ok()) return found.status;

  const std::vector<std::string> sources = external_sources(topology_.graph());
  std::map<std::string, std::int32_t> partitions;
  std::string missing;
  for (const std::string& name : names) {
    if (const auto topic = found.value.find(name); topic != found.value.end()) {
      partitions[name] = topic->second.partitions;
    } else {
      missing += fmt::format("{} topic '{}' does not exist.\n",
                             std::ranges::count(sources, name) > 0 ? "input" : "output", name);
    }
  }
  if (!missing.empty()) {
    throw TopologyError(missing +
                        "Weir creates only its internal topics: create the missing ones first.");
  }
  layout_ =
      std::make_unique<Layout>(topology_, settings_.application_id, partitions, settings_.errors);
  for (TopicId id = 0; id < layout_->topics().size(); ++id) {
    TopicLayout& topic = layout_->topic(id);
    if (topic.role == TopicRole::external) topic.cluster_id = found.value.at(topic.name).id;
  }
  state_ = State::finding_internal;
  return {};
}

Status TopicSetup::find_internal() {
  std::vector<std::string> names;
  for (const TopicLayout& topic : layout_->topics()) {
    if (topic.role != TopicRole::external) names.push_back(topic.name);
  }
  const auto found = admin_.describe_topics(names);
  if (!found.ok()) return found.status;

  to_create_.clear();
  for (TopicId id = 0; id < layout_->topics().size(); ++id) {
    TopicLayout& topic = layout_->topic(id);
    if (topic.role == TopicRole::external) continue;
    if (const auto existing = found.value.find(topic.name); existing != found.value.end()) {
      check_partitions(topic, existing->second.partitions);
      topic.cluster_id = existing->second.id;
    } else if (created_) {
      return Status::retry("topic '" + topic.name + "' was created, but does not show yet");
    } else {
      to_create_.push_back(id);
    }
  }
  state_ = to_create_.empty() ? State::checking : State::creating;
  return {};
}

Status TopicSetup::create() {
  const TopicLayout& topic = layout_->topic(to_create_.back());
  Status status = admin_.create_topic(internal_topic_spec(*layout_, topic, settings_));
  if (!status.ok()) return status;
  to_create_.pop_back();
  created_ = to_create_.empty();
  if (created_) state_ = State::finding_internal;
  return {};
}

Status TopicSetup::correct_config(const TopicLayout& topic, TopicConfig& config) {
  for (const auto& [name, value] : config_corrections(layout_->graph(), topic, config, settings_)) {
    const std::string danger =
        fmt::format("'{}' has {}={}, so brokers could delete windows that its store keeps",
                    topic.name, name, config[name]);
    Status status = admin_.alter_topic_config(topic.name, {{name, value}});
    if (status.outcome == Outcome::refused) {
      status.message += fmt::format(
          "\nChangelog {}. Grant AlterConfigs on it, or run:\n  kafka-configs.sh "
          "--bootstrap-server "
          "BROKER --alter --topic {} --add-config {}={}",
          danger, topic.name, name, value);
    }
    if (!status.ok()) return status;
    logger_.write(Severity::info, fmt::format("changelog {}; it is now set to {}", danger, value));
    config[name] = value;
  }
  return {};
}

Status TopicSetup::check() {
  TopicLayout& topic = layout_->topic(next_to_check_);
  if (topic.role != TopicRole::external || topic.global) {
    auto config = admin_.topic_config(topic.name);
    if (!config.ok()) return config.status;
    if (Status status = correct_config(topic, config.value); !status.ok()) return status;
    adopt_config(layout_->graph(), topic, config.value);
  }
  if (++next_to_check_ == layout_->topics().size()) state_ = State::done;
  return {};
}

}  // namespace weir
