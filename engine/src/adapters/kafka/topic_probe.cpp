#include "adapters/kafka/topic_probe.hpp"

#include <utility>

namespace weir::kafka {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::seconds interval{1};

}  // namespace

TopicProbe::TopicProbe(rd_kafka_t* client, std::string topic)
    : client_(client), topic_(std::move(topic)), next_question_(steady_clock::now() + interval) {}

rd_kafka_resp_err_t TopicProbe::poll() {
  if (!answers_) {
    if (steady_clock::now() >= next_question_) ask();
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }
  const EventPtr answer(rd_kafka_queue_poll(answers_.get(), 0));
  if (!answer) return RD_KAFKA_RESP_ERR_NO_ERROR;
  answers_.reset();
  next_question_ = steady_clock::now() + interval;

  const auto topics = items_of(rd_kafka_DescribeTopics_result_topics, answer.get());
  if (topics.empty()) return RD_KAFKA_RESP_ERR_NO_ERROR;
  return rd_kafka_error_code(rd_kafka_TopicDescription_error(topics.front()));
}

void TopicProbe::ask() {
  const char* name = topic_.c_str();
  const TopicCollectionPtr topics(rd_kafka_TopicCollection_of_topic_names(&name, 1));
  answers_.reset(rd_kafka_queue_new(client_));
  rd_kafka_DescribeTopics(client_, topics.get(), nullptr, answers_.get());
}

}  // namespace weir::kafka
