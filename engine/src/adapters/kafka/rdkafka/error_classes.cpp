#include "adapters/kafka/rdkafka/error_classes.hpp"

#include <utility>

namespace weir::kafka {

bool is_permanent(rd_kafka_resp_err_t code) {
  switch (code) {
    // Access.
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    // Records and offsets.
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_INVALID_COMMIT_OFFSET_SIZE:
    case RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE:
    // Names and settings.
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_REQUEST:
    case RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    // What the broker or this build of librdkafka cannot do.
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return true;
    default:
      return false;
  }
}

bool is_missing_partition(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
         code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

Status request_failure(rd_kafka_resp_err_t code, std::string message) {
  return {is_permanent(code) ? Outcome::refused : Outcome::retry, std::move(message)};
}

Status lost_work(rd_kafka_resp_err_t code, std::string message) {
  // librdkafka has already waited for a missing topic to show before it gives up on it.
  const bool hopeless = is_permanent(code) || is_missing_partition(code);
  const bool over_topic_limit = code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
                                code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
                                code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP;
  return {hopeless ? Outcome::refused : Outcome::abortable, std::move(message), over_topic_limit};
}

Status producer_death(rd_kafka_resp_err_t code, std::string message) {
  return {is_permanent(code) ? Outcome::refused : Outcome::fenced, std::move(message)};
}

Status transaction_status(const rd_kafka_error_t* error) {
  if (error == nullptr) return {};
  const rd_kafka_resp_err_t code = rd_kafka_error_code(error);
  std::string message = rd_kafka_error_string(error);

  // The flags decide, in this order: one code can come with any of them, and an error with two.
  if (rd_kafka_error_is_fatal(error) != 0) return producer_death(code, std::move(message));
  if (rd_kafka_error_txn_requires_abort(error) != 0) {
    // A fence met while adding offsets is flagged so too. If the transaction holds nothing else,
    // its abort asks no broker and succeeds, and the dead producer would pass for a live one.
    if (code == RD_KAFKA_RESP_ERR__FENCED) return Status::fenced(std::move(message));
    return lost_work(code, std::move(message));
  }
  // A conflict with an unfinished call is flagged retriable, yet no repeat would end it.
  if (rd_kafka_error_is_retriable(error) != 0 && code != RD_KAFKA_RESP_ERR__CONFLICT) {
    return Status::retry(std::move(message));
  }
  return producer_death(code, std::move(message));
}

}  // namespace weir::kafka
