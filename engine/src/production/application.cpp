#include "weir/application.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "coordination/advance_request.hpp"
#include "kafka/kafka_log.hpp"
#include "production/system.hpp"
#include "rocksdb/rocks_storage.hpp"
#include "runtime/instance.hpp"

namespace weir {
namespace {

constexpr Duration retry_backoff{20};
// Also how soon the adapter's errors and logs are served when nothing else happens.
constexpr Duration longest_sleep{500};

KafkaSettings kafka_settings(const Settings& settings) {
  if (!settings.client.contains("bootstrap.servers"))
    throw ConfigError("bootstrap.servers is not set");
  return {settings.client, settings.consumer, settings.producer, settings.admin};
}

std::string state_directory(const Settings& settings) {
  const std::filesystem::path base = settings.state_dir.empty()
                                         ? std::filesystem::temp_directory_path() / "weir"
                                         : std::filesystem::path(settings.state_dir);
  return base / settings.application_id;
}

// Makes SIGTERM and SIGINT stop an application, for as long as it lives.
class StopOnSignal {
 public:
  explicit StopOnSignal(Application& application) {
    target = &application;
    struct sigaction action{};
    action.sa_handler = [](int) {
      if (Application* running = target) running->stop();
    };
    action.sa_flags = SA_RESTART;
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &action, &previous_[i]);
  }
  ~StopOnSignal() {
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
    target = nullptr;
  }
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;

 private:
  static constexpr std::array signals{SIGTERM, SIGINT};
  static inline std::atomic<Application*> target = nullptr;
  std::array<struct sigaction, signals.size()> previous_{};
};

}  // namespace

struct Application::Impl {
  Impl(Topology built, const Config& config)
      : topology(std::move(built)),
        settings(Settings::from(config)),
        log(connect_to_kafka(kafka_settings(settings), logger)) {}

  Topology topology;
  Settings settings;
  SystemClock clock;
  StderrLogger logger;
  std::unique_ptr<KafkaLog> log;
  std::atomic<bool> stop_requested = false;
};

Application::Application(Topology topology, const Config& config)
    : impl_(std::make_unique<Impl>(std::move(topology), config)) {}

Application::~Application() = default;

void Application::run() {
  Impl& self = *impl_;
  const std::string directory = state_directory(self.settings);
  const std::unique_ptr<Storage> storage = open_rocks_storage(directory);
  SystemEntropy entropy;
  RealEffects effects;
  DropLog drops(self.topology.graph(), self.logger);
  Instance instance(self.topology, self.settings,
                    {*self.log, *storage, self.clock, entropy, effects, self.logger, drops});
  self.logger.write(
      Severity::info,
      fmt::format("starting application '{}' ({}), with its state in {}",
                  self.settings.application_id,
                  self.settings.exactly_once ? "exactly_once_v2" : "at_least_once", directory));

  while (!instance.stopped()) {
    if (self.stop_requested) instance.request_stop();
    const Progress progress = instance.step();
    if (progress == Progress::worked || instance.stopped()) continue;
    const Duration until_deadline(instance.deadline() - self.clock.steady());
    self.log->wait(progress == Progress::blocked
                       ? retry_backoff
                       : std::clamp(until_deadline, Duration(1), longest_sleep));
  }
  drops.log_totals();
  if (instance.error()) std::rethrow_exception(instance.error());
  self.logger.write(Severity::info, "stopped cleanly");
}

void Application::run_until_signalled() {
  const StopOnSignal handlers(*this);
  run();
}

void Application::stop() noexcept {
  impl_->stop_requested = true;
  impl_->log->wake();
}

void Application::advance_stream_time(Timestamp time) {
  Impl& self = *impl_;
  // A connection of its own, since run() may be using the other on another thread.
  const auto log = connect_to_kafka(kafka_settings(self.settings), self.logger);
  TopicSetup setup(self.topology, self.settings, *log, self.clock, self.logger);
  while (!setup.done()) {
    if (setup.step() != Progress::worked) log->wait(retry_backoff);
  }
  AdvanceRequest request(setup.layout(), *log, self.clock, time);
  const Timestamp give_up_at = after(self.clock.steady(), self.settings.startup_timeout);
  while (!request.done()) {
    if (request.step() == Progress::worked) continue;
    if (self.clock.steady() >= give_up_at) {
      throw Error("the brokers did not confirm the advance of stream time; asking again is safe");
    }
    log->wait(retry_backoff);
  }
}

}  // namespace weir
