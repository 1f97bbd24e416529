#include "commands.hpp"

#ifdef WEIR_HAS_KAFKA
#include "config/settings.hpp"
#include "kafka/kafka_log.hpp"
#include "production/system.hpp"
#include "weir/monitoring.hpp"
#endif

namespace weir::cli {

void check_client_settings([[maybe_unused]] const Config& config) {
#ifdef WEIR_HAS_KAFKA
  const Settings settings = Settings::from(Config(config).set("application.id", "app"));
  check_kafka_properties({settings.client, settings.consumer, settings.producer, settings.admin});
#endif
}

int run(const Subject& subject, const std::string& brokers,
        [[maybe_unused]] const std::optional<std::string>& http) {
  Scenario scenario = load(subject, Steps::left_out);
  Config& config = scenario.config;
  if (!brokers.empty()) config.set("bootstrap.servers", brokers);
  if (!config.properties().contains("bootstrap.servers")) {
    throw UsageError("give the cluster's address with --brokers HOST:PORT");
  }
  if (!config.properties().contains("application.id")) {
    config.set("application.id", subject.topology.empty() ? "app" : subject.topology);
  }
#ifdef WEIR_HAS_KAFKA
  Application application(scenario.topology(), config);
  std::optional<MonitoringServer> server;
  if (http)
    Announcer().write(Severity::info,
                      "serving http://" + server.emplace(application, *http).address());
  application.run_until_signalled();
  return exit_held;
#else
  throw UsageError(
      "this program was built without production mode, which needs librdkafka 2.12.1 or later and "
      "RocksDB");
#endif
}

}  // namespace weir::cli
