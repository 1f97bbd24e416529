#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/kafka/rdkafka/client.hpp"
#include "adapters/kafka/rdkafka/handles.hpp"
#include "base/status.hpp"

namespace weir::kafka {

// Runs admin requests one at a time, each within a bound. librdkafka's admin calls keep asking a
// former leader or coordinator from their cache, so the client is replaced when that may be so.
class AdminChannel {
 public:
  // Starts a request, whose answer is to arrive in the queue.
  using Send = std::function<void(rd_kafka_t*, rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

  struct Failure {
    rd_kafka_resp_err_t code;
    std::string cause;
  };
  // Takes what it needs from an answer, or returns the failure of one of its items.
  using Read = std::function<std::optional<Failure>(rd_kafka_event_t*)>;

  AdminChannel(ClientConfig config, std::shared_ptr<LogSink> sink);

  // `purpose` completes "cannot ..." in the message of a failure.
  Status request(std::string_view purpose, rd_kafka_admin_op_t operation, const Send& send,
                 const Read& read);
  // What the last request failed with, if it did.
  rd_kafka_resp_err_t last_error() const { return last_error_; }

 private:
  bool seems_stuck(rd_kafka_admin_op_t operation, rd_kafka_resp_err_t code);
  const Client& client();
  std::optional<Failure> exchange(rd_kafka_admin_op_t operation, const Send& send,
                                  const Read& read);

  ClientConfig config_;
  std::shared_ptr<LogSink> sink_;
  std::unique_ptr<Client> client_;
  std::map<rd_kafka_admin_op_t, std::chrono::steady_clock::time_point> failing_since_;
  // How many requests have timed out on the present client.
  int timeouts_ = 0;
  rd_kafka_resp_err_t last_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
};

using MaybeFailure = std::optional<AdminChannel::Failure>;

MaybeFailure failure_in(const rd_kafka_topic_partition_t& entry);
// Of the first partition that has failed.
MaybeFailure failure_in(const rd_kafka_topic_partition_list_t* list);

// For librdkafka's requests that take an array: sends one with just this item.
template <class Request, class Item>
AdminChannel::Send send_one(Request request, Item* item) {
  return [=](auto* client, auto* options, auto* answers) mutable {
    request(client, &item, 1, options, answers);
  };
}

}  // namespace weir::kafka
