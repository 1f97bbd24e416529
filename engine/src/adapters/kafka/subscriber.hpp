#pragma once

#include <memory>

#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "adapters/kafka/rdkafka/waker.hpp"
#include "ports/subscriber.hpp"

namespace weir::kafka {

std::unique_ptr<Subscriber> subscribe(const KafkaSettings& settings,
                                      const GroupSubscription& subscription,
                                      std::shared_ptr<LogSink> sink, const Waker& waker);

}  // namespace weir::kafka
