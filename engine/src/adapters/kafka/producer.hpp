#pragma once

#include <memory>

#include "adapters/kafka/kafka_log.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

std::unique_ptr<Producer> make_producer(const KafkaSettings& settings,
                                        const ProducerOptions& options,
                                        std::shared_ptr<LogSink> sink);

}  // namespace weir::kafka
