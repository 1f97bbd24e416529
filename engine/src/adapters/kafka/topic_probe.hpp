#pragma once

#include <chrono>
#include <string>

#include "adapters/kafka/rdkafka/handles.hpp"

namespace weir::kafka {

// Finds out why a reader hears nothing. librdkafka stays silent about a topic that it was never
// allowed to describe, so without this a missing ACL would look like endless waiting.
class TopicProbe {
 public:
  TopicProbe(rd_kafka_t* client, std::string topic);

  // Never blocks. While it keeps being called it asks about once a second, the first time a second
  // after construction. Each error in an answer is returned once.
  rd_kafka_resp_err_t poll();

 private:
  void ask();

  rd_kafka_t* client_;
  std::string topic_;
  std::chrono::steady_clock::time_point next_question_;
  // Null unless a question is open.
  QueuePtr answers_;
};

}  // namespace weir::kafka
