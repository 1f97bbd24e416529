#include "broker/topics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/names.hpp"
#include "support/numbers.hpp"

namespace weir::sim {
namespace {

// The settings that a topic of Kafka 4 can have.
const std::vector<std::string>& known_settings() {
  static const std::vector<std::string> names = {"cleanup.policy",
                                                 "compression.gzip.level",
                                                 "compression.lz4.level",
                                                 "compression.type",
                                                 "compression.zstd.level",
                                                 "delete.retention.ms",
                                                 "file.delete.delay.ms",
                                                 "flush.messages",
                                                 "flush.ms",
                                                 "follower.replication.throttled.replicas",
                                                 "index.interval.bytes",
                                                 "leader.replication.throttled.replicas",
                                                 "local.retention.bytes",
                                                 "local.retention.ms",
                                                 "max.compaction.lag.ms",
                                                 "max.message.bytes",
                                                 "message.timestamp.after.max.ms",
                                                 "message.timestamp.before.max.ms",
                                                 "message.timestamp.type",
                                                 "min.cleanable.dirty.ratio",
                                                 "min.compaction.lag.ms",
                                                 "min.insync.replicas",
                                                 "preallocate",
                                                 "remote.log.copy.disable",
                                                 "remote.log.delete.on.disable",
                                                 "remote.storage.enable",
                                                 "retention.bytes",
                                                 "retention.ms",
                                                 "segment.bytes",
                                                 "segment.index.bytes",
                                                 "segment.jitter.ms",
                                                 "segment.ms",
                                                 "unclean.leader.election.enable"};
  return names;
}

std::optional<std::int64_t> number_in(const TopicConfig& config, const std::string& name) {
  return parse_integer<std::int64_t>(config.at(name));
}

}  // namespace

std::string Topic::configure(TopicConfig changes) {
  for (const auto& [name, value] : changes) {
    if (std::ranges::count(known_settings(), name) == 0)
      return fmt::format("unknown topic setting '{}'.{}", name, suggest(name, known_settings()));
  }
  changes.insert(config.begin(), config.end());
  changes.insert({{"cleanup.policy", "delete"},
                  {"retention.ms", "-1"},
                  {"delete.retention.ms", "86400000"},
                  {"max.message.bytes", "1048588"}});
  for (const char* name : {"retention.ms", "delete.retention.ms", "max.message.bytes"}) {
    if (!number_in(changes, name)) return fmt::format("{} is not a number", name);
  }
  config = std::move(changes);
  compacted = config.at("cleanup.policy").find("compact") != std::string::npos;
  max_record_bytes = static_cast<std::size_t>(number_in(config, "max.message.bytes").value_or(0));
  return {};
}

Status Topics::create(const TopicSpec& spec) {
  if (topics_.contains(spec.name)) return {};
  const auto refuse = [&](std::string_view why) {
    return Status::refused(fmt::format("topic '{}' cannot be created: {}", spec.name, why));
  };
  if (const std::string why = why_not_a_topic_name(spec.name); !why.empty()) return refuse(why);
  if (spec.partitions < 1) return refuse("it needs at least one partition");

  Topic configured;
  if (const std::string why = configured.configure(spec.config); !why.empty()) return refuse(why);

  Topic& topic = topics_.emplace(spec.name, std::move(configured)).first->second;
  topic.id = fmt::format("topic-{}", topics_.size() + removed_.size());
  for (std::int32_t partition = 0; partition < spec.partitions; ++partition) {
    topic.partitions.emplace_back(TopicPartition{spec.name, partition}, records_written_);
  }
  return {};
}

void Topics::remove(const std::string& name) {
  removed_.push_back(topics_.extract(name));
  if (!removed_.back()) return;
  for (Partition& partition : removed_.back().mapped().partitions) partition.grown().notify();
}

Topic* Topics::find(const std::string& name) {
  const auto found = topics_.find(name);
  return found == topics_.end() ? nullptr : &found->second;
}

const Topic* Topics::find(const std::string& name) const {
  const auto found = topics_.find(name);
  return found == topics_.end() ? nullptr : &found->second;
}

Partition* Topics::find(const TopicPartition& partition) {
  Topic* topic = find(partition.topic);
  if (topic == nullptr || partition.partition < 0 ||
      partition.partition >= std::ssize(topic->partitions)) {
    return nullptr;
  }
  return &topic->partitions[static_cast<std::size_t>(partition.partition)];
}

const Partition& Topics::at(const TopicPartition& partition) const {
  return topics_.at(partition.topic).partitions.at(static_cast<std::size_t>(partition.partition));
}

void Topics::compact(Timestamp now) {
  for (auto& [name, topic] : topics_) {
    // A compaction lag counts from records' timestamps, so it does not protect old events.
    if (!topic.compacted) continue;
    const Duration tombstone_retention(
        std::max<std::int64_t>(number_in(topic.config, "delete.retention.ms").value_or(0), 0));
    for (Partition& partition : topic.partitions) partition.compact(now, tombstone_retention);
  }
}

}  // namespace weir::sim
