#pragma once

#include <memory>

#include "kafka/config.hpp"
#include "kafka/log_sink.hpp"
#include "kafka/waker.hpp"
#include "ports/subscriber.hpp"

namespace weir::kafka {

std::unique_ptr<Subscriber> subscribe(const KafkaSettings& settings,
                                      const GroupSubscription& subscription,
                                      std::shared_ptr<LogSink> sink, const Waker& waker);

}  // namespace weir::kafka
