#include "bench/tool/topics.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>

#include "bench/terms.hpp"

namespace weir::bench {
namespace {

template <class Condition>
void wait_until(const std::string& what, Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(timeout_ms);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("gave up waiting until " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

template <class Accessor>
void await_reply(const kafka::QueuePtr& replies, Accessor results) {
  const kafka::EventPtr reply(rd_kafka_queue_poll(replies.get(), timeout_ms));
  check(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
  for (const auto* result : kafka::items_of(results, reply.get()))
    check(rd_kafka_topic_result_error(result));
}

}  // namespace

Topics::Topics(const std::string& brokers)
    : client_(RD_KAFKA_PRODUCER,
              {{"bootstrap.servers", brokers}, {"allow.auto.create.topics", "false"}}),
      replies_(rd_kafka_queue_new(client_.get())) {}

std::vector<std::string> Topics::starting_with(const std::string& prefix) const {
  const rd_kafka_metadata_t* raw = nullptr;
  check(rd_kafka_metadata(client_.get(), 1, nullptr, &raw, timeout_ms));
  const kafka::Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(raw);
  std::vector<std::string> names;
  for (const auto& topic : std::span(raw->topics, static_cast<std::size_t>(raw->topic_cnt))) {
    if (std::string_view(topic.topic).starts_with(prefix)) names.emplace_back(topic.topic);
  }
  return names;
}

void Topics::create(const std::string& name, const std::string& cleanup_policy) const {
  const kafka::Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(name.c_str(), partitions, -1, nullptr, 0));
  rd_kafka_NewTopic_t* raw = topic.get();
  check(rd_kafka_NewTopic_set_config(raw, "cleanup.policy", cleanup_policy.c_str()));
  check(rd_kafka_NewTopic_set_config(raw, "retention.ms", "-1"));
  rd_kafka_CreateTopics(client_.get(), &raw, 1, nullptr, replies_.get());
  await_reply(replies_, rd_kafka_CreateTopics_result_topics);
  wait_until(name + " has leaders", [&] {
    try {
      return !starting_with(name).empty() && length(name) == 0;
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

void Topics::remove_starting_with(const std::string& prefix) const {
  for (const std::string& name : starting_with(prefix)) {
    const kafka::Owned<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> topic(
        rd_kafka_DeleteTopic_new(name.c_str()));
    rd_kafka_DeleteTopic_t* raw = topic.get();
    rd_kafka_DeleteTopics(client_.get(), &raw, 1, nullptr, replies_.get());
    await_reply(replies_, rd_kafka_DeleteTopics_result_topics);
  }
  wait_until(prefix + "* are gone", [&] { return starting_with(prefix).empty(); });
}

std::int64_t Topics::length(const std::string& name) const {
  std::int64_t sum = 0;
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    std::int64_t low = 0;
    std::int64_t high = 0;
    check(rd_kafka_query_watermark_offsets(client_.get(), name.c_str(), partition, &low, &high,
                                           timeout_ms));
    sum += high;
  }
  return sum;
}

}  // namespace weir::bench
