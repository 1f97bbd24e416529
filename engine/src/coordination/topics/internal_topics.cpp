#include "coordination/topics/internal_topics.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/numbers.hpp"
#include "base/time.hpp"
#include "shared/state_loss.hpp"

namespace weir::coordination {
namespace {

constexpr const char* max_ahead = "message.timestamp.after.max.ms";
constexpr const char* max_behind = "message.timestamp.before.max.ms";
// For what a store or a join adds to a record that an input has taken.
constexpr std::size_t record_growth = 4096;

// A search by key would have to copy the name, which costs more than this scan.
std::string_view text_in(const TopicConfig& config, std::string_view name) {
  for (const auto& [key, value] : config) {
    if (key == name) return value;
  }
  return {};
}

// Nothing for a setting that is absent or -1, which is "no limit".
std::optional<std::int64_t> limit_in(const TopicConfig& config, std::string_view name) {
  const std::int64_t limit = parse_integer<std::int64_t>(text_in(config, name)).value_or(-1);
  return limit < 0 ? std::nullopt : std::optional(limit);
}

bool has_policy(const TopicConfig& config, std::string_view policy) {
  return text_in(config, "cleanup.policy").find(policy) != std::string::npos;
}

bool holds_records(const TopicLayout& topic) {
  return topic.role == TopicRole::repartition || topic.role == TopicRole::changelog;
}

bool is_window_changelog(const Layout& layout, const TopicLayout& topic) {
  return topic.store && layout.store(*topic.store).kind == StoreKind::window;
}

// No topic.* setting and no broker's default replaces these. Weir deletes records itself, which
// the policy must allow.
TopicConfig pinned_config(const Layout& layout, const TopicLayout& topic) {
  TopicConfig config{{"cleanup.policy", "compact"},
                     {"retention.ms", "-1"},
                     {"retention.bytes", "-1"},
                     {"message.timestamp.type", "CreateTime"}};
  if (topic.role == TopicRole::repartition) config["cleanup.policy"] = "delete";
  if (is_window_changelog(layout, topic) || topic.role == TopicRole::reports)
    config["cleanup.policy"] = "compact,delete";
  // Retention clears away the reports of dead instances.
  if (topic.role == TopicRole::reports) config["retention.ms"] = "604800000";
  return config;
}

TopicConfig default_config(const TopicLayout& topic, const TopicModel& model) {
  TopicConfig config{{"unclean.leader.election.enable", "false"},
                     {max_ahead, std::to_string(never)},
                     {max_behind, std::to_string(never)}};
  if (topic.role == TopicRole::repartition) config["segment.bytes"] = "52428800";
  // Instances read these from the start, so they roll often enough to be cleaned.
  if (!holds_records(topic)) config["segment.bytes"] = "1048576";
  // The offsets topic has no tombstones, but this setting also keeps each commit's marker.
  if (topic.role == TopicRole::offsets) config["delete.retention.ms"] = "600000";
  if (holds_records(topic) && model.max_message_bytes) {
    constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
    config["max.message.bytes"] = std::to_string(std::min(
        std::max(*model.max_message_bytes, default_max_message_bytes) + record_growth, most));
  }
  return config;
}

std::string pairs_in(const TopicConfig& config) {
  return absl::StrJoin(config, ",", absl::PairFormatter("="));
}

std::string command_to_set(const TopicLayout& topic, const TopicConfig& changes) {
  return fmt::format(
      "  kafka-configs.sh --bootstrap-server BROKER --alter --topic {} --add-config {}", topic.name,
      pairs_in(changes));
}

// The settings by which brokers delete from the topic, with their values.
TopicConfig retention_in(const TopicConfig& config) {
  TopicConfig retention;
  if (!has_policy(config, "delete")) return retention;
  for (const char* name : {"retention.bytes", "retention.ms"}) {
    if (limit_in(config, name)) retention[name] = config.at(name);
  }
  return retention;
}

Status stop_retention(Admin& admin, Logger& logger, const TopicLayout& topic, TopicConfig& config) {
  TopicConfig changes = retention_in(config);
  if (changes.empty()) return {};
  const std::string danger =
      fmt::format("'{}' has {}, so brokers could delete windows that its store keeps", topic.name,
                  pairs_in(changes));
  for (auto& [name, value] : changes) value = "-1";
  Status status = admin.alter_topic_config(topic.name, changes);
  if (status.outcome == Outcome::refused) {
    status.message += fmt::format("\nChangelog {}. Grant AlterConfigs on it, or run:\n{}", danger,
                                  command_to_set(topic, changes));
  }
  if (!status.ok()) return status;
  logger.write(Severity::info,
               fmt::format("changelog {}; it is now set to {}", danger, pairs_in(changes)));
  for (const auto& [name, value] : changes) config[name] = value;
  return {};
}

Status make_safe(Admin& admin, Logger& logger, const Layout& layout, const TopicLayout& topic,
                 TopicConfig& config) {
  TopicConfig unsafe;
  std::vector<std::string_view> dangers;
  if (topic.role == TopicRole::repartition) {
    unsafe = retention_in(config);
    if (has_policy(config, "compact")) unsafe["cleanup.policy"] = config.at("cleanup.policy");
    if (!unsafe.empty()) dangers.emplace_back("records could be removed before they are read");
  } else if (topic.role != TopicRole::reports && !is_window_changelog(layout, topic)) {
    unsafe = retention_in(config);
    if (!unsafe.empty()) {
      unsafe["cleanup.policy"] = config.at("cleanup.policy");
      dangers.emplace_back("brokers would delete what is still needed");
    }
  }
  if (holds_records(topic) && text_in(config, "message.timestamp.type") == "LogAppendTime") {
    unsafe["message.timestamp.type"] = "LogAppendTime";
    dangers.emplace_back("records would lose their timestamps");
  }
  if (!unsafe.empty()) {
    TopicConfig changes = pinned_config(layout, topic);
    std::erase_if(changes, [&](const auto& setting) { return !unsafe.contains(setting.first); });
    throw shared::WouldLoseState(
        fmt::format("the internal topic '{}' has {}, so {}. Run:\n{}", topic.name, pairs_in(unsafe),
                    fmt::join(dangers, ", and "), command_to_set(topic, changes)));
  }
  return is_window_changelog(layout, topic) ? stop_retention(admin, logger, topic, config)
                                            : Status();
}

}  // namespace

TopicSpec internal_topic_spec(const Layout& layout, const TopicLayout& topic,
                              const config::Settings& settings, const TopicModel& model) {
  TopicConfig config = pinned_config(layout, topic);
  if (holds_records(topic)) config.insert(settings.topic.begin(), settings.topic.end());
  // The control topics must be as safe as the data, though nothing else of theirs is the user's.
  if (const auto replicas = settings.topic.find("min.insync.replicas");
      replicas != settings.topic.end())
    config.insert(*replicas);
  config.merge(default_config(topic, model));
  const bool as_inputs = settings.replication_factor == -1 && model.replicas > 1;
  return {topic.name, topic.partitions, as_inputs ? model.replicas : settings.replication_factor,
          std::move(config)};
}

void check_replicas(const TopicLayout& topic, std::int32_t replicas,
                    const config::Settings& settings, const TopicModel& model) {
  if (replicas > 1 || model.replicas == 1 || settings.replication_factor == 1) return;
  throw shared::WouldLoseState(fmt::format(
      "the internal topic '{}' has 1 replica, and the inputs have {}, so one lost disk would take "
      "what has been made of them.\nAdd replicas with kafka-reassign-partitions.sh, or accept that "
      "with replication.factor=1.",
      topic.name, model.replicas));
}

Result<TopicConfig> safe_settings(Admin& admin, Logger& logger, const Layout& layout,
                                  const TopicLayout& topic) {
  Result<TopicConfig> config = admin.topic_config(topic.name);
  if (topic.role == TopicRole::external) {
    if (config.status.outcome == Outcome::refused && !topic.global) config = {};
  } else if (config.ok()) {
    config.status = make_safe(admin, logger, layout, topic, config.value);
  }
  return config;
}

Status lift_timestamp_limits(Admin& admin, const TopicLayout& topic,
                             const config::Settings& settings, TopicConfig& config) {
  TopicConfig changes;
  for (const char* name : {max_ahead, max_behind}) {
    if (holds_records(topic) && limit_in(config, name).value_or(never) != never &&
        !settings.topic.contains(name))
      changes[name] = std::to_string(never);
  }
  if (changes.empty()) return {};
  Status status = admin.alter_topic_config(topic.name, changes);
  if (status.outcome == Outcome::refused) return {};
  if (!status.ok()) return status;
  for (const auto& [name, value] : changes) config[name] = value;
  return {};
}

void adopt_cleanup(TopicLayout& topic, const TopicConfig& config) {
  topic.purgeable = has_policy(config, "delete");
  if (const auto kept = limit_in(config, "delete.retention.ms");
      kept && has_policy(config, "compact"))
    topic.tombstone_retention = Duration(*kept);
}

void adopt_limits(TopicState& state, const TopicConfig& config, const config::Settings& settings) {
  const std::optional<std::int64_t> known = limit_in(config, "max.message.bytes");
  const std::size_t producer_limit = settings.max_record_bytes.value_or(default_max_message_bytes);
  state.max_batch_bytes = known ? static_cast<std::size_t>(*known) : producer_limit;
  const bool compresses = std::ranges::any_of(
      std::array{"compression.type", "compression.codec"}, [&](const char* name) {
        return settings.producer.contains(name) && settings.producer.at(name) != "none";
      });
  // Only the broker sees what a record is compressed to. librdkafka takes no more than 1 GB.
  state.max_record_bytes =
      std::min(compresses ? std::max(state.max_batch_bytes, producer_limit) : state.max_batch_bytes,
               settings.max_record_bytes.value_or(1'000'000'000));
  state.limited_by_producer = !known || state.max_record_bytes != state.max_batch_bytes;

  const bool keeps_times = text_in(config, "message.timestamp.type") != "LogAppendTime";
  state.max_ahead = Duration(keeps_times ? limit_in(config, max_ahead).value_or(never) : never);
  state.max_behind = Duration(keeps_times ? limit_in(config, max_behind).value_or(never) : never);
}

}  // namespace weir::coordination
