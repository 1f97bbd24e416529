#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/log_sink.hpp"
#include "base/status.hpp"

namespace weir::kafka {

// One librdkafka instance. A background thread serves its main queue, so nothing piles up there
// however long its owner looks away. Safe from any thread.
class Client {
 public:
  struct DeliveryHandlers {
    // Gets each message that has succeeded or failed, on any thread. It must not call librdkafka.
    void (*on_acknowledged)(const rd_kafka_message_t&);
    // Gets each batch of delivery reports, on the background thread.
    std::function<void(rd_kafka_event_t*)> on_reports;
  };

  // Throws ConfigError if librdkafka rejects a property.
  Client(const ClientConfig& config, std::shared_ptr<LogSink> sink,
         DeliveryHandlers deliveries = {});
  // Neither flushes nor leaves a group, and waits only briefly for librdkafka's threads to end.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* get() const { return handle_; }

  // Empty unless it is a member of a group.
  std::string member_id() const;

  // Has the background thread serve `queue` too. Errors in it are logged.
  void serve_in_background(rd_kafka_queue_t* queue) const;
  void warn(std::string_view text) const;

  // Pass every answer that needed a broker through this. A timeout says little, so `retry` gains
  // the latest connection failure; ok shows that failure to be over.
  Status explain(Status status) const;

 private:
  struct Callbacks;

  std::shared_ptr<Callbacks> callbacks_;
  rd_kafka_t* handle_ = nullptr;
};

}  // namespace weir::kafka
