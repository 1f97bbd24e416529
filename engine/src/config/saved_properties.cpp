#include "config/saved_properties.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace weir::config {
namespace {

// Config accepts any name with one of these prefixes. Every other name is one of Weir's own
// settings.
constexpr auto open_prefixes = std::to_array<std::string_view>(
    {"admin.", "consumer.", "producer.", "sasl.", "ssl.", "topic."});

constexpr auto saved_with_prefix =
    std::to_array<std::string_view>({"consumer.auto.offset.reset",
                                     "consumer.heartbeat.interval.ms",
                                     "consumer.max.poll.interval.ms",
                                     "consumer.session.timeout.ms",
                                     "producer.batch.size",
                                     "producer.compression.type",
                                     "producer.linger.ms",
                                     "producer.message.max.bytes",
                                     "producer.transaction.timeout.ms",
                                     "topic.cleanup.policy",
                                     "topic.compression.type",
                                     "topic.delete.retention.ms",
                                     "topic.max.compaction.lag.ms",
                                     "topic.max.message.bytes",
                                     "topic.message.timestamp.after.max.ms",
                                     "topic.message.timestamp.before.max.ms",
                                     "topic.message.timestamp.difference.max.ms",
                                     "topic.message.timestamp.type",
                                     "topic.min.cleanable.dirty.ratio",
                                     "topic.min.compaction.lag.ms",
                                     "topic.min.insync.replicas",
                                     "topic.retention.bytes",
                                     "topic.retention.ms",
                                     "topic.segment.bytes",
                                     "topic.segment.ms",
                                     "topic.unclean.leader.election.enable"});

// Weir's own settings that are about one cluster or machine.
constexpr auto local_settings =
    std::to_array<std::string_view>({"bootstrap.servers", "security.protocol", "state.dir"});

bool is_saved(std::string_view name) {
  const bool is_open = std::ranges::any_of(
      open_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  return is_open ? std::ranges::count(saved_with_prefix, name) > 0
                 : std::ranges::count(local_settings, name) == 0;
}

}  // namespace

std::map<std::string, std::string> saved_properties(const Config& config) {
  std::map<std::string, std::string> saved = config.properties();
  std::erase_if(saved, [](const auto& property) { return !is_saved(property.first); });
  return saved;
}

}  // namespace weir::config
