#pragma once

#include <memory>

#include "adapters/kafka/kafka_log.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// It connects on first use. `settings` must outlive it.
std::unique_ptr<Admin> make_admin(const KafkaSettings& settings, std::shared_ptr<LogSink> sink);

}  // namespace weir::kafka
