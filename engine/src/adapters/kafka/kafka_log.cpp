#include "adapters/kafka/kafka_log.hpp"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <utility>

#include "adapters/kafka/clients.hpp"
#include "adapters/kafka/rdkafka/client.hpp"
#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

// The library that is loaded can be older than the headers that the build checked.
void require_recent_librdkafka() {
  constexpr int oldest_supported = 0x020c0100;
  if (rd_kafka_version() >= oldest_supported) return;
  throw Error(
      fmt::format("librdkafka {} was loaded, which can replay records and corrupt offset metadata. "
                  "Install 2.12.1 or later.",
                  rd_kafka_version_str()));
}

// librdkafka checks how properties fit together only when it makes a client. So this makes one of
// each kind, with no brokers to connect to.
void require_usable(const KafkaSettings& settings) {
  const auto silence = std::make_shared<LogSink>(nullptr, secrets_of(settings));
  for (ClientConfig config :
       {consumer_config(settings, "weir-check"), producer_config(settings, {.name = "weir-check"}),
        admin_config(settings)}) {
    std::erase_if(config.properties,
                  [](const auto& entry) { return is_bootstrap_property(entry.first); });
    const Client trial(config, silence);
  }
}

class Connection final : public KafkaLog {
 public:
  Connection(KafkaSettings settings, std::shared_ptr<LogSink> sink, bool is_first)
      : settings_(std::move(settings)),
        sink_(std::move(sink)),
        is_first_(is_first),
        admin_(make_admin(settings_, sink_)) {}

  ~Connection() override {
    if (is_first_) sink_->close();
  }

  KafkaAdmin& admin() override { return *admin_; }

  std::unique_ptr<Consumer> make_consumer(const std::string& name) override {
    return kafka::make_consumer(consumer_config(settings_, name), sink_, waker_);
  }

  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override {
    return kafka::make_producer(settings_, options, sink_);
  }

  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override {
    return kafka::subscribe(settings_, subscription, sink_, waker_);
  }

  void wait(Duration timeout) override { waker_.wait(timeout); }
  void wake() override { waker_.wake(); }

  std::unique_ptr<KafkaLog> another() const override {
    return std::make_unique<Connection>(settings_, sink_, false);
  }

 private:
  const KafkaSettings settings_;
  const std::shared_ptr<LogSink> sink_;
  const bool is_first_;
  Waker waker_;
  std::unique_ptr<KafkaAdmin> admin_;
};

}  // namespace

std::unique_ptr<KafkaLog> connect_to_kafka(const KafkaSettings& settings, Logger& logger) {
  require_recent_librdkafka();
  require_contract_kept(settings);
  require_usable(settings);
  return std::make_unique<Connection>(
      settings, std::make_shared<LogSink>(&logger, secrets_of(settings)), true);
}

}  // namespace weir::kafka
