// The log port on a real cluster, through librdkafka.
#pragma once

#include <memory>

#include "adapters/kafka/rdkafka/settings.hpp"
#include "ports/environment.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

class KafkaLog : public Log, public Wakeup {
 public:
  // Sleeps until a reader or the group may have news, wake() is called, or `timeout` has passed.
  // News that came since the last wait() ends it at once.
  virtual void wait(Duration timeout) = 0;
  // Also safe from a signal handler.
  void wake() override = 0;

  // A connection for another thread, which must not outlive this one.
  virtual std::unique_ptr<KafkaLog> another() const = 0;
};

// Throws ConfigError for a property that librdkafka does not know or that would break the port's
// contract, and Error if the librdkafka that was loaded is too old. `logger` must outlive the
// result.
std::unique_ptr<KafkaLog> connect_to_kafka(const KafkaSettings& settings, Logger& logger);

}  // namespace weir::kafka
