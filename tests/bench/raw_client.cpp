#include "bench/raw_client.hpp"

#include <stdexcept>

#include "bench/terms.hpp"

namespace weir::bench {

void check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error(rd_kafka_err2str(code));
}

void check(rd_kafka_error_t* error) {
  const kafka::ErrorPtr owned(error);
  if (owned) throw std::runtime_error(rd_kafka_error_string(error));
}

RawClient::RawClient(rd_kafka_type_t type, const Properties& properties) {
  std::array<char, kafka::error_text_size> why{};
  kafka::ConfPtr conf(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) !=
        RD_KAFKA_CONF_OK)
      throw std::runtime_error(why.data());
  }
  client_.reset(rd_kafka_new(type, conf.release(), why.data(), why.size()));
  if (!client_) throw std::runtime_error(why.data());
}

kafka::TopicPtr RawClient::topic(const std::string& name) const {
  kafka::TopicPtr topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!topic) check(rd_kafka_last_error());
  return topic;
}

void RawClient::send(const kafka::TopicPtr& topic, std::int32_t partition, std::string_view key,
                     std::string_view value, std::int64_t timestamp) const {
  check(rd_kafka_producev(get(), RD_KAFKA_VTYPE_RKT, topic.get(), RD_KAFKA_VTYPE_PARTITION,
                          partition, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
                          RD_KAFKA_VTYPE_VALUE, value.data(), value.size(),
                          RD_KAFKA_VTYPE_TIMESTAMP, timestamp, RD_KAFKA_VTYPE_MSGFLAGS,
                          RD_KAFKA_MSG_F_COPY | RD_KAFKA_MSG_F_BLOCK, RD_KAFKA_VTYPE_END));
}

TopicReader::TopicReader(const RawClient& consumer, const std::string& topic, std::int64_t offset)
    : topic_(consumer.topic(topic)), queue_(rd_kafka_queue_new(consumer.get())) {
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue_.get()) != 0)
      check(rd_kafka_last_error());
  }
}

TopicReader::~TopicReader() {
  for (std::int32_t partition = 0; partition < partitions; ++partition)
    rd_kafka_consume_stop(topic_.get(), partition);
}

}  // namespace weir::bench
