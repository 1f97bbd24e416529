// The log port on a real cluster, through librdkafka.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "ports/environment.hpp"
#include "ports/log.hpp"
#include "ports/subscriber.hpp"

namespace weir {

struct KafkaSettings {
  // librdkafka properties for every client, bootstrap.servers among them.
  std::map<std::string, std::string> common;
  // These override `common` for one kind of client.
  std::map<std::string, std::string> consumer;
  std::map<std::string, std::string> producer;
  std::map<std::string, std::string> admin;
};

class KafkaLog : public Log, public Wakeup {
 public:
  // Sleeps until a reader or the group may have news, wake() is called, or `timeout` has passed.
  // News that came since the last wait() ends it at once.
  virtual void wait(Duration timeout) = 0;
  // Also safe from a signal handler.
  void wake() override = 0;

  virtual std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) = 0;

  // A connection for another thread, which must not outlive this one.
  virtual std::unique_ptr<KafkaLog> another() const = 0;
};

// The part of connect_to_kafka's checks that needs no client, and no file that a setting names.
void check_kafka_properties(const KafkaSettings& settings);

// Throws ConfigError for a property that librdkafka does not know or that would break the port's
// contract, and Error if the librdkafka that was loaded is too old. `logger` must outlive the
// result.
std::unique_ptr<KafkaLog> connect_to_kafka(const KafkaSettings& settings, Logger& logger);

}  // namespace weir
