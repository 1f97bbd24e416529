#include "commands.hpp"

#ifdef WEIR_HAS_KAFKA
#include <csignal>
#include <cstdio>

#include "brokers/broker_run.hpp"
#include "brokers/instance/instance_main.hpp"
#include "format/read.hpp"
#include "kernel/interruption.hpp"
#include "print_result.hpp"
#include "run/saved_invariant.hpp"

namespace weir::cli {
namespace {

int play(const std::string& file, format::Scenario& scenario, const ReplayArguments& arguments,
         std::optional<checkers::Failure>& failure) {
  if (scenario.loops || scenario.applications.size() > 1) {
    throw document::ScenarioError(
        fmt::format("{} cannot be done on a real cluster: only the simulator has them",
                    scenario.loops ? "loops" : "applications"));
  }
  Config& config = scenario.only().config;
  if (!config.properties().contains("application.id")) config.set("application.id", "app");
  const config::Settings own = config::Settings::from(config);
  apply_settings(arguments.overrides, scenario);
  config.set("bootstrap.servers", arguments.brokers.value_or(""));
  const config::Settings settings = config::Settings::from(config);
  return brokers::replay(scenario, own, settings, arguments.trace,
                         [&](report::ReplayResult result) {
                           result.file = file;
                           if (!result.failure) result.failure = run::unchecked_invariant(scenario);
                           failure = result.failure;
                           result.how = "on " + arguments.brokers.value_or("");
                           return print_result(result, scenario, arguments.json);
                         });
}

// SIGINT and SIGTERM end the process only once `work` has cleaned up.
template <class Work>
int deferring_signals(const Work& work) {
  int signal = 0;
  {
    const kernel::Interruption interruption;
    try {
      const int status = work();
      if (kernel::Interruption::signal() == 0) return status;
    } catch (const std::exception&) {
      if (kernel::Interruption::signal() == 0) throw;
    }
    signal = kernel::Interruption::signal();
  }
  std::fflush(stdout);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return exit_failed;
}

}  // namespace

int replay_on_brokers(const std::string& file, const ReplayArguments& arguments,
                      std::optional<checkers::Failure>& failure) {
  format::Scenario scenario = format::read_scenario(file);
  try {
    const int status = deferring_signals([&] { return play(file, scenario, arguments, failure); });
    // A file takes seconds, so each result is shown as it comes.
    std::fflush(stdout);
    return status;
  } catch (const Error&) {
    rethrow_naming(file);
  }
}

int replay_instance() { brokers::run_replay_instance(); }

}  // namespace weir::cli

#else

namespace weir::cli {

int replay_on_brokers(const std::string& /*file*/, const ReplayArguments& /*arguments*/,
                      std::optional<checkers::Failure>& /*failure*/) {
  throw_no_production_mode();
}

int replay_instance() { throw_no_production_mode(); }

}  // namespace weir::cli

#endif
