#include "adapters/kafka/rdkafka/client.hpp"

#include <fmt/format.h>
#include <syslog.h>

#include <array>
#include <atomic>
#include <system_error>
#include <utility>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "base/call_thread.hpp"
#include "base/guarded.hpp"
#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

constexpr Duration destruction_timeout{250};

ConfPtr make_conf(const ClientConfig& config, const LogSink& sink) {
  ConfPtr conf(rd_kafka_conf_new());
  std::array<char, error_text_size> why{};
  for (const auto& [key, value] : config.properties) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), why.data(), why.size()) !=
        RD_KAFKA_CONF_OK) {
      throw ConfigError(fmt::format("librdkafka rejects the client property '{}': {}", key,
                                    sink.redact(why.data())));
    }
  }
  return conf;
}

}  // namespace

// What librdkafka's threads touch. It lives until they have ended, which can be after the Client.
struct Client::Callbacks {
  std::string name;
  std::string bootstrap;
  std::shared_ptr<LogSink> sink;
  DeliveryHandlers deliveries{};
  std::atomic<bool> ending = false;
  Guarded<std::string> connection_failure;

  static void on_log(const rd_kafka_t* handle, int level, const char* facility,
                     const char* text) noexcept {
    if (handle == nullptr) return;
    auto& self = *static_cast<Callbacks*>(rd_kafka_opaque(handle));
    if (self.ending) return;
    if (level <= LOG_WARNING && std::string_view(facility) == "FAIL") {
      *self.connection_failure.lock() = self.sink->redact(text);
    }
    self.sink->write(level, self.name, text);
  }

  static rd_kafka_resp_err_t on_new(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/,
                                    void* opaque, char* /*error*/, std::size_t /*size*/) noexcept {
    const auto on_acknowledgement = [](rd_kafka_t*, rd_kafka_message_t* message, void* self) {
      static_cast<Callbacks*>(self)->deliveries.on_acknowledged(*message);
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    return rd_kafka_interceptor_add_on_acknowledgement(handle, "weir", on_acknowledgement, opaque);
  }

  static void on_event(rd_kafka_t* /*handle*/, rd_kafka_event_t* raw, void* opaque) noexcept {
    const EventPtr event(raw);
    auto& self = *static_cast<Callbacks*>(opaque);
    if (self.ending) return;
    if (rd_kafka_event_type(raw) == RD_KAFKA_EVENT_DR) {
      if (self.deliveries.on_reports) self.deliveries.on_reports(raw);
    } else if (rd_kafka_event_type(raw) == RD_KAFKA_EVENT_ERROR &&
               rd_kafka_event_error(raw) != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      self.sink->write(LOG_ERR, self.name, rd_kafka_event_error_string(raw));
    }
  }
};

Client::Client(const ClientConfig& config, std::shared_ptr<LogSink> sink,
               DeliveryHandlers deliveries)
    : callbacks_(std::make_shared<Callbacks>()) {
  callbacks_->name = config.name;
  callbacks_->sink = std::move(sink);
  callbacks_->deliveries = std::move(deliveries);
  for (const auto& [key, value] : config.properties) {
    if (is_bootstrap_property(key)) callbacks_->bootstrap = value;
  }

  ConfPtr conf = make_conf(config, *callbacks_->sink);
  rd_kafka_conf_set_opaque(conf.get(), callbacks_.get());
  rd_kafka_conf_set_log_cb(conf.get(), Callbacks::on_log);
  rd_kafka_conf_set_background_event_cb(conf.get(), Callbacks::on_event);
  if (callbacks_->deliveries.on_acknowledged != nullptr)
    rd_kafka_conf_interceptor_add_on_new(conf.get(), "weir", Callbacks::on_new, callbacks_.get());
  const int own_events =
      config.type == RD_KAFKA_PRODUCER ? RD_KAFKA_EVENT_DR : RD_KAFKA_EVENT_REBALANCE;
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_ERROR | own_events);

  std::array<char, error_text_size> why{};
  rd_kafka_conf_t* const lent = conf.release();
  handle_ = rd_kafka_new(config.type, lent, why.data(), why.size());
  if (handle_ == nullptr) {
    conf.reset(lent);  // Only success takes it over.
    throw ConfigError(
        fmt::format("librdkafka cannot create a client: {}", callbacks_->sink->redact(why.data())));
  }
  serve_in_background(QueuePtr(rd_kafka_queue_get_main(handle_)).get());
}

Client::~Client() {
  callbacks_->ending = true;
  rd_kafka_queue_forward(QueuePtr(rd_kafka_queue_get_main(handle_)).get(), nullptr);
  const auto destroy = [handle = handle_, keep_alive = callbacks_] {
    // librdkafka frees memory twice if an answer fences a producer during its destruction.
    if (rd_kafka_outq_len(handle) > 0)
      rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  };
  // Destruction joins threads that may be stuck in a name lookup or waiting for a coordinator.
  try {
    CallThread().run(destroy).wait_for(destruction_timeout);
  } catch (const std::system_error&) {
    destroy();
  }
}

std::string Client::member_id() const {
  char* const lent = rd_kafka_memberid(handle_);
  if (lent == nullptr) return {};
  std::string id = lent;
  rd_kafka_mem_free(handle_, lent);
  return id;
}

void Client::serve_in_background(rd_kafka_queue_t* queue) const {
  rd_kafka_queue_forward(queue, QueuePtr(rd_kafka_queue_get_background(handle_)).get());
}

void Client::warn(std::string_view text) const {
  callbacks_->sink->write(LOG_WARNING, callbacks_->name, text);
}

Status Client::explain(Status status) const {
  const auto failure = callbacks_->connection_failure.lock();
  if (status.ok()) {
    failure->clear();
  } else if (status.outcome == Outcome::retry) {
    status.message += failure->empty() ? fmt::format(" (cluster at {})", callbacks_->bootstrap)
                                       : fmt::format("; last connection failure: {}", *failure);
  }
  return status;
}

}  // namespace weir::kafka
