// Sorts librdkafka's errors into the port's outcomes.
#pragma once

#include <librdkafka/rdkafka.h>

#include <string>

#include "base/status.hpp"

namespace weir::kafka {

// Whether the same request would fail again until an operator changes something.
bool is_permanent(rd_kafka_resp_err_t code);

// Whether the code says that a topic or partition does not exist.
bool is_missing_partition(rd_kafka_resp_err_t code);

// For a request outside any transaction: `refused` or `retry`.
Status request_failure(rd_kafka_resp_err_t code, std::string message);

// For work that is lost while its producer lives on: `refused` or `abortable`.
Status lost_work(rd_kafka_resp_err_t code, std::string message);

// For an error that killed its producer: `refused` or `fenced`.
Status producer_death(rd_kafka_resp_err_t code, std::string message);

// For what a transactional call returned; ok if that is null.
Status transaction_status(const rd_kafka_error_t* error);

}  // namespace weir::kafka
