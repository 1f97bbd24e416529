#pragma once

#include <memory>

#include "kafka/kafka_log.hpp"
#include "kafka/log_sink.hpp"
#include "kafka/waker.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// The member wakes `waker` whenever its view changes.
std::unique_ptr<GroupMember> join_group(const KafkaSettings& settings, const GroupOptions& options,
                                        std::shared_ptr<LogSink> sink, const Waker& waker);

}  // namespace weir::kafka
