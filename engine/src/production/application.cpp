#include "weir/application.hpp"

#include <array>
#include <atomic>
#include <csignal>

#include "production/runner.hpp"

namespace weir {
namespace {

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

struct Application::Runner : production::Runner {
  using production::Runner::Runner;
};

Application::Application(Topology topology, const Config& config, Listeners listeners)
    : runner_(std::make_shared<Runner>(std::move(topology), config::Settings::from(config),
                                       std::move(listeners))) {}

Application::~Application() { runner_->close(); }

void Application::run() { runner_->run(); }

void Application::run_until_signalled() {
  const StopOnSignal handlers(*this);
  run();
}

void Application::stop() noexcept { runner_->stop(); }
void Application::advance_stream_time(Timestamp time) { runner_->advance_stream_time(time); }
ApplicationState Application::state() const { return runner_->state(); }
bool Application::live() const { return runner_->live(); }
std::vector<Metric> Application::metrics() const { return runner_->metrics(); }
Queries Application::queries() const { return detail::Access::make<Queries>(runner_); }

}  // namespace weir
