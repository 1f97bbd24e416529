#pragma once

#include <memory>

#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "adapters/kafka/rdkafka/waker.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// Its readers wake `waker` when something arrives.
std::unique_ptr<Consumer> make_consumer(const ClientConfig& config, std::shared_ptr<LogSink> sink,
                                        const Waker& waker);

}  // namespace weir::kafka
