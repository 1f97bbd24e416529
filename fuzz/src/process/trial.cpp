#include "process/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "format/read.hpp"
#include "format/write.hpp"
#include "kernel/interruption.hpp"
#include "records/record_json.hpp"
#include "run/assertions.hpp"

namespace weir::process {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

namespace tag {
constexpr char step = '.';
constexpr char property = 'p';
constexpr char kind = 'k';
constexpr char message = 'm';
constexpr char scenario = 's';
constexpr char work = 't';
constexpr char story = 'y';
constexpr char output = 'o';
constexpr char remembers = 'r';
constexpr char mismatch = 'T';
constexpr char wrong_input = 'W';
constexpr char error = 'E';
}  // namespace tag

std::optional<format::Scenario> scenario_of(const kernel::Child* child,
                                            const format::Scenario& base) {
  const std::string* text = child != nullptr ? child->find(tag::scenario) : nullptr;
  if (text == nullptr) return std::nullopt;
  return format::parse_scenario(*text, {}, &base);
}

// A process that dies sends nothing, so another repeats the run and stops just before that step.
std::optional<format::Scenario> scenario_before(const kernel::Death& death, std::ptrdiff_t step,
                                                const format::Scenario& base,
                                                const TrialSettings& settings, const Play& play) {
  if (step == 0) {
    throw Error(fmt::format("generating the input {}\n{}",
                            death.hung ? "does not end" : "ends the process with " + death.cause,
                            death.stderr_tail));
  }
  const auto child = run_to_end([&](const kernel::ToParent& parent) {
    const TrialRunOptions options = watched(settings, [&](const format::Scenario& so_far) {
      if (--step > 0) return;
      parent.send(tag::scenario, format::write_scenario(so_far));
      _exit(0);
    });
    parent.send(tag::scenario, format::write_scenario(play(options)->scenario()));
  });
  return scenario_of(child.get(), base);
}

std::uint64_t work_of(const run::ScenarioRun& run) {
  std::uint64_t bytes = 0;
  for (const topologies::Application& each : run.applications()) {
    for (const journal::Journal::Row& row : each.journal().rows)
      bytes += row.value ? row.value->size() : 0;
  }
  return run.world().turns() + bytes / 20;
}

void allow_time_for(const format::Scenario& scenario, std::chrono::milliseconds timeout) {
  kernel::allow_processor_time(timeout + 5ms * format::record_count(scenario));
}

}  // namespace

std::unique_ptr<kernel::Child> run_to_end(
    const std::function<void(const kernel::ToParent&)>& work) {
  auto child = std::make_unique<kernel::Child>(
      [&](const kernel::ToParent& parent) {
        run::assertions().intercept();
        try {
          work(parent);
        } catch (const TopologyError& error) {
          parent.send(tag::mismatch, error.what());
        } catch (const document::ScenarioError& error) {
          parent.send(tag::wrong_input, error.what());
        } catch (const ConfigError& error) {
          parent.send(tag::wrong_input, error.what());
        } catch (const std::exception& error) {
          parent.send(tag::error, error.what());
        }
      },
      kernel::Child::Output::captured);
  for (auto calm_at = Steady::now(); !child->ended();) {
    if (kernel::Interruption::signal() == 0) calm_at = Steady::now();
    if (Steady::now() - calm_at > 2s) return nullptr;
    kernel::Child::listen(std::array{child.get()}, 200ms);
  }
  if (const std::string* text = child->find(tag::mismatch)) throw TopologyError(*text);
  if (const std::string* text = child->find(tag::wrong_input)) throw document::ScenarioError(*text);
  if (const std::string* text = child->find(tag::error)) throw Error(*text);
  return child;
}

void send_failure(const std::optional<checkers::Failure>& failure, const kernel::ToParent& parent) {
  if (!failure) return;
  parent.send(tag::kind, failure->kind);
  parent.send(tag::message, failure->message);
  parent.send(tag::property, failure->property);
}

std::optional<checkers::Failure> failure_of(const kernel::Child& child) {
  if (const std::string* property = child.find(tag::property))
    return checkers::Failure{*property, *child.find(tag::kind), *child.find(tag::message)};
  if (const std::optional<kernel::Death>& death = child.death()) return failure_from(*death);
  return std::nullopt;
}

Trial try_alone(const format::Scenario& base, const TrialSettings& settings, const Play& play,
                const std::function<bool(const std::optional<checkers::Failure>&)>& wanted) {
  const auto child = run_to_end([&](const kernel::ToParent& parent) {
    const std::unique_ptr<TrialRun> trial_run =
        play(watched(settings, [&](const format::Scenario&) { parent.send(tag::step); }));
    if (wanted(trial_run->failure()))
      parent.send(tag::scenario, format::write_scenario(trial_run->scenario()));
    send_failure(trial_run->failure(), parent);
    parent.send(tag::work, std::to_string(work_of(trial_run->run())));
  });
  if (!child) return {};

  Trial trial{.failure = failure_of(*child), .scenario = scenario_of(child.get(), base)};
  if (const std::string* work = child->find(tag::work)) trial.work = std::stoll(*work);
  if (const std::optional<kernel::Death>& death = child->death(); death && wanted(trial.failure)) {
    const auto steps =
        std::ranges::count(child->messages(), tag::step, &kernel::Child::Message::tag);
    trial.scenario = scenario_before(*death, steps, base, settings, play);
  }
  return trial;
}

std::optional<Replay> replay_alone(const format::Scenario& scenario,
                                   const TrialSettings& settings) {
  const auto child = run_to_end([&](const kernel::ToParent& parent) {
    allow_time_for(scenario, settings.step_timeout);
    run::RunOptions options = settings.trial_run.run;
    options.story = [&](std::string_view line) { parent.send(tag::story, line); };
    const std::unique_ptr<run::ScenarioRun> run = run::run_scenario(scenario, options);
    for (const std::string& name : run->output_topics()) {
      const records::ScenarioTopic& topic = scenario.topics.at(name);
      for (const cluster::SeenRecord& seen : run->visible(name)) {
        parent.send(tag::output,
                    fmt::format("{}/{}: {} = {} with time {}", name, seen.partition,
                                records::show_bytes(seen.record.key, topic.format.key),
                                records::show_bytes(seen.record.value, topic.format.value),
                                seen.record.timestamp));
      }
    }
    send_failure(run->failure(), parent);
    allow_time_for(scenario, settings.step_timeout);
    if (run->failure() && !run->is_repeatable()) parent.send(tag::remembers);
  });
  if (!child) return std::nullopt;

  Replay replay{.failure = failure_of(*child), .remembers = child->find(tag::remembers) != nullptr};
  for (const auto& [what, text] : child->messages()) {
    if (what == tag::story) replay.story.push_back(text);
    if (what == tag::output) replay.outputs.push_back(text);
  }
  return replay;
}

TrialRunOptions watched(const TrialSettings& settings, const TrialRunOptions::Hook& also) {
  kernel::allow_processor_time(settings.step_timeout);
  TrialRunOptions options = settings.trial_run;
  options.before_each = [timeout = settings.step_timeout, also](const format::Scenario& so_far) {
    allow_time_for(so_far, timeout);
    if (also) also(so_far);
  };
  return options;
}

// Only a saved hang gets a time limit, since any other scenario may be meant to take long.
void watch_for_saved_hang(const format::Scenario& scenario) {
  if (scenario.name == counterexample_name("hang"))
    allow_time_for(scenario, TrialSettings().step_timeout);
}

std::string counterexample_name(const std::string& property) {
  return format::counterexample_prefix + property;
}

checkers::Failure failure_from(const kernel::Death& death) {
  if (death.hung) return {"hang", death.cause, death.cause};
  checkers::Failure failure{"crash", death.cause, "the process ends with " + death.cause};
  const std::string& words = death.stderr_tail;
  if (words.empty()) return failure;
  failure.message += ", after writing:\n" + words;
  // Two assertions that fail are two bugs.
  if (const std::size_t at = words.rfind("Assertion"); at != std::string::npos)
    failure.kind += words.substr(at, words.find('\n', at) - at);
  return failure;
}

}  // namespace weir::process
