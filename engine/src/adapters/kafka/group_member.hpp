#pragma once

#include <memory>

#include "adapters/kafka/kafka_log.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "adapters/kafka/rdkafka/waker.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// The member wakes `waker` whenever its view changes.
std::unique_ptr<GroupMember> join_group(const KafkaSettings& settings, const GroupOptions& options,
                                        std::shared_ptr<LogSink> sink, const Waker& waker);

}  // namespace weir::kafka
