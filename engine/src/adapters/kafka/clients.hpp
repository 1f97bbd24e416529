// The clients that a KafkaLog makes. Those that take a `waker` wake it when something arrives.
#pragma once

#include "adapters/kafka/kafka_log.hpp"
#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "adapters/kafka/rdkafka/waker.hpp"

namespace weir::kafka {

// Connects on first use. `settings` must outlive the result.
std::unique_ptr<KafkaAdmin> make_admin(const KafkaSettings& settings,
                                       std::shared_ptr<LogSink> sink);
std::unique_ptr<Consumer> make_consumer(const ClientConfig& config, std::shared_ptr<LogSink> sink,
                                        const Waker& waker);
std::unique_ptr<Producer> make_producer(const KafkaSettings& settings,
                                        const ProducerOptions& options,
                                        std::shared_ptr<LogSink> sink);
std::unique_ptr<Subscriber> subscribe(const KafkaSettings& settings,
                                      const GroupSubscription& subscription,
                                      std::shared_ptr<LogSink> sink, const Waker& waker);

}  // namespace weir::kafka
