#include "commands.hpp"

#ifdef WEIR_HAS_KAFKA
#include "weir/application.hpp"
#endif

namespace weir::cli {

int run(const Subject& subject, const std::string& brokers) {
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
  Application(scenario.topology(), config).run_until_signalled();
  return exit_held;
#else
  throw UsageError(
      "this program was built without production mode, which needs librdkafka 2.12.1 or later and "
      "RocksDB");
#endif
}

}  // namespace weir::cli
