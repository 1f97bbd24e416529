#include "adapters/kafka/admin_channel.hpp"

#include <fmt/format.h>

#include <utility>

#include "adapters/kafka/rdkafka/error_classes.hpp"

namespace weir::kafka {
namespace {

// Connecting goes on between requests, so this need only cover a few round trips.
constexpr int request_timeout_ms = 2'000;
// Lets librdkafka's own timeout, which says what it was waiting for, come first.
constexpr int answer_margin_ms = 200;
// Whatever the failure, a client that has had nothing else for so long may be its cause.
constexpr std::chrono::seconds failing_before_reconnecting{4};
constexpr int timeouts_before_reconnecting = 3;

using OptionsPtr = Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;

bool shows_stale_routing(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_NOT_COORDINATOR ||
         code == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION ||
         code == RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH ||
         code == RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH || is_missing_partition(code);
}

}  // namespace

AdminChannel::AdminChannel(ClientConfig config, std::shared_ptr<LogSink> sink)
    : config_(std::move(config)), sink_(std::move(sink)) {}

Status AdminChannel::request(std::string_view purpose, rd_kafka_admin_op_t operation,
                             const Send& send, const Read& read) {
  const std::optional<Failure> failure = exchange(operation, send, read);
  last_error_ = failure ? failure->code : RD_KAFKA_RESP_ERR_NO_ERROR;
  if (!failure) {
    failing_since_.erase(operation);
    return client_->explain({});
  }

  Status status = client_->explain(
      request_failure(failure->code, fmt::format("cannot {}: {}", purpose, failure->cause)));
  const bool stuck = status.outcome == Outcome::retry && seems_stuck(operation, failure->code);
  // The caller only tries again, so nobody else would say what it waits for.
  if (stuck) {
    client_->warn(status.message);
    failing_since_.clear();
  }
  if (stuck || shows_stale_routing(failure->code)) client_.reset();
  return status;
}

// Other requests can succeed all the while: a client may be unable to find one topic's leaders.
bool AdminChannel::seems_stuck(rd_kafka_admin_op_t operation, rd_kafka_resp_err_t code) {
  const auto now = std::chrono::steady_clock::now();
  const auto since = failing_since_.try_emplace(operation, now).first->second;
  if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) ++timeouts_;
  return now - since >= failing_before_reconnecting || timeouts_ >= timeouts_before_reconnecting;
}

const Client& AdminChannel::client() {
  if (!client_) {
    client_ = std::make_unique<Client>(config_, sink_);
    timeouts_ = 0;
    if (const QueuePtr group_events{rd_kafka_queue_get_consumer(client_->get())}) {
      client_->serve_in_background(group_events.get());
    }
  }
  return *client_;
}

std::optional<AdminChannel::Failure> AdminChannel::exchange(rd_kafka_admin_op_t operation,
                                                            const Send& send, const Read& read) {
  rd_kafka_t* const handle = client().get();
  const OptionsPtr options(rd_kafka_AdminOptions_new(handle, operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), request_timeout_ms, nullptr, 0);
  // A queue for each request, so that a late answer cannot pass for the next one's.
  const QueuePtr answers(rd_kafka_queue_new(handle));
  send(handle, options.get(), answers.get());

  const EventPtr answer(rd_kafka_queue_poll(answers.get(), request_timeout_ms + answer_margin_ms));
  if (!answer) return Failure{RD_KAFKA_RESP_ERR__TIMED_OUT, "no broker has answered"};
  const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return Failure{code, rd_kafka_event_error_string(answer.get())};
  }
  return read(answer.get());
}

MaybeFailure failure_in(const rd_kafka_topic_partition_t& entry) {
  if (entry.err == RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  return {{entry.err,
           fmt::format("{}[{}]: {}", entry.topic, entry.partition, rd_kafka_err2str(entry.err))}};
}

MaybeFailure failure_in(const rd_kafka_topic_partition_list_t* list) {
  for (const auto& entry : items_of(list)) {
    if (MaybeFailure failure = failure_in(entry)) return failure;
  }
  return std::nullopt;
}

}  // namespace weir::kafka
