#include "kafka/raw_client.hpp"

#include <array>
#include <stdexcept>

namespace weir::contract {
namespace {

constexpr int timeout_ms = 30'000;

void check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error(rd_kafka_err2str(code));
}

kafka::PartitionListPtr list_of(const TopicPartition& partition, Offset offset) {
  kafka::PartitionListPtr list(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.partition)
      ->offset = offset;
  return list;
}

// Sends one admin request, and waits for its answer.
template <class Send, class Request>
void call_admin(rd_kafka_t* client, Send send, Request* request) {
  const kafka::QueuePtr answers(rd_kafka_queue_new(client));
  send(client, &request, 1, nullptr, answers.get());
  const kafka::EventPtr answer(rd_kafka_queue_poll(answers.get(), timeout_ms));
  check(answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
}

std::optional<Bytes> bytes_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return Bytes(static_cast<const char*>(data), size);
}

}  // namespace

RawClient::RawClient(const std::string& brokers, std::map<std::string, std::string> properties,
                     rd_kafka_type_t type) {
  properties.insert({{"bootstrap.servers", brokers}, {"log_level", "3"}});
  kafka::ConfPtr conf(rd_kafka_conf_new());
  std::array<char, kafka::error_text_size> why{};
  for (const auto& [key, value] : properties) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), why.data(), why.size()) !=
        RD_KAFKA_CONF_OK) {
      throw std::runtime_error(why.data());
    }
  }
  handle_.reset(rd_kafka_new(type, conf.release(), why.data(), why.size()));
  if (!handle_) throw std::runtime_error(why.data());
}

void RawClient::delete_records_before(const TopicPartition& partition, Offset offset) const {
  const kafka::Owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> request(
      rd_kafka_DeleteRecords_new(list_of(partition, offset).get()));
  call_admin(get(), rd_kafka_DeleteRecords, request.get());
}

void RawClient::delete_topic(const std::string& topic) const {
  const kafka::Owned<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> request(
      rd_kafka_DeleteTopic_new(topic.c_str()));
  call_admin(get(), rd_kafka_DeleteTopics, request.get());
}

void RawClient::add_partitions(const std::string& topic, std::int32_t total) const {
  const kafka::Owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> request(
      rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(total), nullptr, 0));
  call_admin(get(), rd_kafka_CreatePartitions, request.get());
}

void RawClient::delete_group(const std::string& group) const {
  const kafka::Owned<rd_kafka_DeleteGroup_t, rd_kafka_DeleteGroup_destroy> request(
      rd_kafka_DeleteGroup_new(group.c_str()));
  call_admin(get(), rd_kafka_DeleteGroups, request.get());
}

void RawClient::allow_only(const std::string& principal, rd_kafka_AclOperation_t operation,
                           const std::string& topic) const {
  const kafka::Owned<rd_kafka_AclBinding_t, rd_kafka_AclBinding_destroy> request(
      rd_kafka_AclBinding_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str(),
                              RD_KAFKA_RESOURCE_PATTERN_LITERAL, principal.c_str(), "*", operation,
                              RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0));
  call_admin(get(), rd_kafka_CreateAcls, request.get());
}

rd_kafka_resp_err_t RawClient::commit(const TopicPartition& partition, Offset offset) const {
  return rd_kafka_commit(get(), list_of(partition, offset).get(), 0);
}

void RawClient::produce(const std::string& topic, const std::vector<Bytes>& keys) const {
  const kafka::TopicPtr handle(rd_kafka_topic_new(get(), topic.c_str(), nullptr));
  for (const Bytes& key : keys) {
    if (rd_kafka_produce(handle.get(), RD_KAFKA_PARTITION_UA, 0, nullptr, 0, key.data(), key.size(),
                         nullptr) != 0)
      check(rd_kafka_last_error());
  }
  check(rd_kafka_flush(get(), timeout_ms));
}

Record RawClient::fetch(const TopicPartition& partition, Offset offset) const {
  const kafka::TopicPtr topic(rd_kafka_topic_new(get(), partition.topic.c_str(), nullptr));
  rd_kafka_consume_start(topic.get(), partition.partition, offset);
  const kafka::MessagePtr message(rd_kafka_consume(topic.get(), partition.partition, timeout_ms));
  rd_kafka_consume_stop(topic.get(), partition.partition);
  check(message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT);

  Record record{bytes_of(message->key, message->key_len), bytes_of(message->payload, message->len),
                rd_kafka_message_timestamp(message.get(), nullptr)};
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(message.get(), &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return record;
  for (std::size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    check(rd_kafka_header_get_all(headers, index, &name, &value, &size));
    record.headers.push_back({name, bytes_of(value, size)});
  }
  return record;
}

}  // namespace weir::contract
