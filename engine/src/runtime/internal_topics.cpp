#include "runtime/internal_topics.hpp"

#include <fmt/format.h>

#include "support/numbers.hpp"
#include "support/time.hpp"

namespace weir {
namespace {

// Nothing for a setting that is absent or -1, which is "for ever".
std::optional<Duration> duration_in(const TopicConfig& config, const std::string& name) {
  const auto setting = config.find(name);
  if (setting == config.end()) return std::nullopt;
  const std::int64_t millis = parse_integer<std::int64_t>(setting->second).value_or(-1);
  return millis < 0 ? std::nullopt : std::optional(Duration(millis));
}

std::string cleanup_policy_in(const TopicConfig& config) {
  return config.contains("cleanup.policy") ? config.at("cleanup.policy") : "";
}

// Nothing if brokers never delete by time.
std::optional<Duration> retention_in(const TopicConfig& config) {
  if (cleanup_policy_in(config).find("delete") == std::string::npos) return std::nullopt;
  return duration_in(config, "retention.ms");
}

const StoreSpec* window_store_of(const Graph& graph, const TopicLayout& topic) {
  if (!topic.store || graph.stores[*topic.store].kind != StoreKind::window) return nullptr;
  return &graph.stores[*topic.store];
}

// topic.retention.ms may lengthen this, but not cut it below what the store needs.
std::string window_changelog_retention(const StoreSpec& store, const Settings& settings) {
  const std::optional<Duration> asked = duration_in(settings.topic, "retention.ms");
  if (store.joined_by_table || !settings.additional_window_retention ||
      (settings.topic.contains("retention.ms") && !asked)) {
    return "-1";
  }
  const Duration needed =
      saturating_sum(store.time_windows().retention(), *settings.additional_window_retention);
  return std::to_string(std::max(needed, asked.value_or(needed)).count());
}

TopicConfig default_config(TopicRole role, bool windowed) {
  switch (role) {
    case TopicRole::repartition:
      return {{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"segment.bytes", "52428800"}};
    case TopicRole::changelog:
      return {{"cleanup.policy", windowed ? "compact,delete" : "compact"}};
    // Every instance reads these three from the start, so they roll often enough to be cleaned.
    case TopicRole::plan:
      return {{"cleanup.policy", "compact"},
              {"segment.bytes", "1048576"},
              {"unclean.leader.election.enable", "false"}};
    case TopicRole::reports:
      return {{"cleanup.policy", "compact,delete"},
              {"segment.bytes", "1048576"},
              {"retention.ms", "604800000"}};
    case TopicRole::advances:
      return {{"cleanup.policy", "compact"}, {"segment.bytes", "1048576"}};
    case TopicRole::external:
      break;
  }
  return {};
}

}  // namespace

TopicSpec internal_topic_spec(const Layout& layout, const TopicLayout& topic,
                              const Settings& settings) {
  const StoreSpec* window_store = window_store_of(layout.graph(), topic);
  TopicConfig config = default_config(topic.role, window_store != nullptr);
  config["message.timestamp.type"] = "CreateTime";
  if (topic.role == TopicRole::repartition || topic.role == TopicRole::changelog) {
    for (const auto& [name, value] : settings.topic) config[name] = value;
  }
  // The control topics must be as safe as the data, though nothing else of theirs is the user's.
  if (const auto replicas = settings.topic.find("min.insync.replicas");
      replicas != settings.topic.end())
    config.insert(*replicas);
  if (window_store != nullptr) {
    config["retention.ms"] = window_changelog_retention(*window_store, settings);
  }
  return {topic.name, topic.partitions, settings.replication_factor, std::move(config)};
}

void check_partitions(const TopicLayout& topic, std::int32_t actual) {
  if (actual == topic.partitions) return;
  throw TopologyError(fmt::format(
      "the internal topic '{}' has {} partitions, but the topology needs {}.\n"
      "Keys would no longer meet their state. If an input has changed its partitions, use a new "
      "application.id; if the topic was created by hand, create it again.",
      topic.name, actual, topic.partitions));
}

TopicConfig config_corrections(const Graph& graph, const TopicLayout& topic,
                               const TopicConfig& config, const Settings& settings) {
  const StoreSpec* store = window_store_of(graph, topic);
  const std::optional<Duration> retention = retention_in(config);
  if (store == nullptr || !retention) return {};
  if (!store->joined_by_table && *retention >= store->time_windows().retention()) return {};
  return {{"retention.ms", window_changelog_retention(*store, settings)}};
}

void adopt_config(const Graph& graph, TopicLayout& topic, const TopicConfig& config) {
  const std::string policy = cleanup_policy_in(config);
  const bool compacts = policy.find("compact") != std::string::npos;
  topic.retention = retention_in(config);
  if (compacts) topic.tombstone_retention = duration_in(config, "delete.retention.ms");

  const auto refuse = [&](std::string_view consequence, std::string_view fix) {
    throw TopologyError(
        fmt::format("the internal topic '{}' has cleanup.policy={}, so {}.\nSet {}.", topic.name,
                    policy, consequence, fix));
  };
  if (compacts && topic.role == TopicRole::repartition) {
    refuse("records could be removed before they are read", "cleanup.policy=delete");
  }
  if (!topic.retention || window_store_of(graph, topic) != nullptr) return;
  if (topic.role == TopicRole::changelog || topic.role == TopicRole::plan) {
    refuse(fmt::format("what is not written for {} ms would be lost", topic.retention->count()),
           "cleanup.policy=compact");
  }
}

}  // namespace weir
