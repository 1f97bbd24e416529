#include "adapters/kafka/maintenance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/kafka/admin_channel.hpp"
#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/error_classes.hpp"
#include "adapters/kafka/rdkafka/offset_lists.hpp"

namespace weir::kafka {
namespace {

using Failure = AdminChannel::Failure;

using MetadataPtr = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using TopicDeletionPtr = Owned<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy>;
using OffsetChangePtr =
    Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy>;
using OffsetDeletionPtr =
    Owned<rd_kafka_DeleteConsumerGroupOffsets_t, rd_kafka_DeleteConsumerGroupOffsets_destroy>;

// The brokers' wait for a deletion must end before the request times out.
constexpr int deletion_timeout_ms = 1'500;
constexpr int metadata_timeout_ms = 2'000;

MaybeFailure read_topic_deletions(rd_kafka_event_t* answer) {
  for (const auto* topic : items_of(rd_kafka_DeleteTopics_result_topics, answer)) {
    const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(topic);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || is_missing_partition(code)) continue;
    return Failure{
        code, fmt::format("'{}': {}", rd_kafka_topic_result_name(topic), rd_kafka_err2str(code))};
  }
  return std::nullopt;
}

template <class Groups>
MaybeFailure first_failure(const Groups& groups) {
  for (const auto* group : groups) {
    if (const rd_kafka_error_t* error = rd_kafka_group_result_error(group))
      return Failure{rd_kafka_error_code(error), rd_kafka_error_string(error)};
    if (MaybeFailure failure = failure_in(rd_kafka_group_result_partitions(group))) return failure;
  }
  return std::nullopt;
}

// What a coordinator answers an outsider while the group has members.
bool shows_members(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || code == RD_KAFKA_RESP_ERR_NON_EMPTY_GROUP ||
         code == RD_KAFKA_RESP_ERR_GROUP_SUBSCRIBED_TO_TOPIC;
}

class KafkaMaintenance final : public Maintenance {
 public:
  KafkaMaintenance(KafkaSettings settings, Logger& logger)
      : settings_(std::move(settings)),
        sink_(std::make_shared<LogSink>(&logger, secrets_of(settings_))),
        channels_(settings_, sink_) {}
  ~KafkaMaintenance() override { sink_->close(); }

  // No admin request lists topics.
  Result<std::vector<std::string>> topic_names() override {
    const Client client(admin_config(settings_), sink_);
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code =
        rd_kafka_metadata(client.get(), 1, nullptr, &answer, metadata_timeout_ms);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return {client.explain(
          request_failure(code, fmt::format("cannot list topics: {}", rd_kafka_err2str(code))))};
    }
    const MetadataPtr metadata(answer);
    const std::span topics(metadata->topics, static_cast<std::size_t>(metadata->topic_cnt));
    Result<std::vector<std::string>> names;
    names.value.reserve(topics.size());
    for (const rd_kafka_metadata_topic_t& topic : topics) names.value.emplace_back(topic.topic);
    std::ranges::sort(names.value);
    return names;
  }

  Status delete_topics(std::span<const std::string> names) override {
    if (names.empty()) return {};
    std::vector<TopicDeletionPtr> owners;
    std::vector<rd_kafka_DeleteTopic_t*> deletions;
    owners.reserve(names.size());
    deletions.reserve(names.size());
    for (const std::string& name : names)
      deletions.push_back(owners.emplace_back(rd_kafka_DeleteTopic_new(name.c_str())).get());
    return change(
        channels_.cluster(), "delete topics", RD_KAFKA_ADMIN_OP_DELETETOPICS,
        [&](auto* client, auto* options, auto* answers) {
          rd_kafka_AdminOptions_set_operation_timeout(options, deletion_timeout_ms, nullptr, 0);
          rd_kafka_DeleteTopics(client, deletions.data(), deletions.size(), options, answers);
        },
        read_topic_deletions);
  }

  Result<Offsets> stable_ends(std::span<const TopicPartition> partitions) override {
    return channels_.list_offsets(partitions, RD_KAFKA_OFFSET_SPEC_LATEST,
                                  RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
  }

  Result<Offsets> offsets_at(std::span<const TopicPartition> partitions, Timestamp time) override {
    return channels_.list_offsets(partitions, time);
  }

  Status set_offsets(const std::string& group, std::span<const CommittedOffset> offsets) override {
    if (Status status = check_committable(offsets); !status.ok() || offsets.empty()) return status;
    const OffsetChangePtr request(
        rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), to_list(offsets).get()));
    return change(
        channels_.of_group(group), fmt::format("set the offsets of group '{}'", group),
        RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS,
        send_one(rd_kafka_AlterConsumerGroupOffsets, request.get()), [](auto* answer) {
          return first_failure(items_of(rd_kafka_AlterConsumerGroupOffsets_result_groups, answer));
        });
  }

  Status delete_offsets(const std::string& group,
                        std::span<const TopicPartition> partitions) override {
    if (partitions.empty()) return {};
    const OffsetDeletionPtr request(rd_kafka_DeleteConsumerGroupOffsets_new(
        group.c_str(), to_list(partitions, RD_KAFKA_OFFSET_INVALID).get()));
    return change(
        channels_.of_group(group), fmt::format("delete offsets of group '{}'", group),
        RD_KAFKA_ADMIN_OP_DELETECONSUMERGROUPOFFSETS,
        send_one(rd_kafka_DeleteConsumerGroupOffsets, request.get()), [](auto* answer) {
          return first_failure(items_of(rd_kafka_DeleteConsumerGroupOffsets_result_groups, answer));
        });
  }

 private:
  // A request with the failures that only these changes have.
  static Status change(AdminChannel& channel, std::string_view purpose,
                       rd_kafka_admin_op_t operation, const AdminChannel::Send& send,
                       const AdminChannel::Read& read) {
    Status status = channel.request(purpose, operation, send, read);
    const rd_kafka_resp_err_t code = channel.last_error();
    const bool nothing_to_delete = operation == RD_KAFKA_ADMIN_OP_DELETECONSUMERGROUPOFFSETS &&
                                   code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND;
    if (nothing_to_delete) return {};
    if (shows_members(code))
      return Status::refused(fmt::format("cannot {}: it has members", purpose));
    if (code == RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED) status.outcome = Outcome::refused;
    return status;
  }

  const KafkaSettings settings_;
  const std::shared_ptr<LogSink> sink_;
  AdminChannels channels_;
};

}  // namespace

std::unique_ptr<Maintenance> make_maintenance(const KafkaSettings& settings, Logger& logger) {
  return std::make_unique<KafkaMaintenance>(settings, logger);
}

}  // namespace weir::kafka
