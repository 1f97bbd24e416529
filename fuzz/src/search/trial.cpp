#include "search/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "process/interruption.hpp"
#include "scenario/read.hpp"
#include "scenario/record_json.hpp"
#include "scenario/write.hpp"
#include "search/reductions.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

namespace tag {
constexpr char step = '.';
constexpr char property = 'p';
constexpr char kind = 'k';
constexpr char message = 'm';
constexpr char scenario = 's';
constexpr char turns = 't';
constexpr char story = 'y';
constexpr char output = 'o';
constexpr char remembers = 'r';
constexpr char misfit = 'T';
constexpr char wrong_input = 'W';
constexpr char error = 'E';
}  // namespace tag

void report_errors(const std::function<void(const ToParent&)>& work, const ToParent& parent) {
  try {
    work(parent);
  } catch (const TopologyError& error) {
    parent.send(tag::misfit, error.what());
  } catch (const ScenarioError& error) {
    parent.send(tag::wrong_input, error.what());
  } catch (const ConfigError& error) {
    parent.send(tag::wrong_input, error.what());
  } catch (const std::exception& error) {
    parent.send(tag::error, error.what());
  }
}

std::optional<Scenario> scenario_of(const Child* child, const Scenario& base) {
  const std::string* text = child != nullptr ? child->find(tag::scenario) : nullptr;
  if (text == nullptr) return std::nullopt;
  return parse_scenario(*text, {}, base.topology);
}

// A dead process can tell nothing, so another goes the same way and stops just short.
std::optional<Scenario> scenario_before(const Death& death, std::ptrdiff_t step,
                                        const Scenario& base, const Stage& stage,
                                        const Play& play) {
  if (step == 0) {
    throw Error(fmt::format("generating the input {}\n{}",
                            death.hung ? "does not end" : "ends the process with " + death.cause,
                            death.last_words));
  }
  const auto child = run_to_end(stage.prepare, [&](const ToParent& parent) {
    RehearsalOptions options = watched(stage);
    options.before_each = [&, watch = options.before_each](const Scenario& so_far) {
      watch(so_far);
      if (--step > 0) return;
      parent.send(tag::scenario, write_scenario(so_far));
      _exit(0);
    };
    parent.send(tag::scenario, write_scenario(play(options)->scenario()));
  });
  return scenario_of(child.get(), base);
}

void allow_time_for(const Scenario& scenario, std::chrono::milliseconds patience) {
  allow_processor_time(patience + 5ms * record_count(scenario));
}

}  // namespace

std::unique_ptr<Child> run_to_end(const std::function<void()>& prepare,
                                  const std::function<void(const ToParent&)>& work) {
  auto child = std::make_unique<Child>(
      [&](const ToParent& parent) {
        if (prepare) prepare();
        report_errors(work, parent);
      },
      Child::Voice::kept);
  for (auto calm_at = Steady::now(); !child->ended();) {
    if (Interruption::signal() == 0) calm_at = Steady::now();
    if (Steady::now() - calm_at > 2s) return nullptr;
    Child::listen(std::array{child.get()}, 200ms);
  }
  if (const std::string* text = child->find(tag::misfit)) throw TopologyError(*text);
  if (const std::string* text = child->find(tag::wrong_input)) throw ScenarioError(*text);
  if (const std::string* text = child->find(tag::error)) throw Error(*text);
  return child;
}

void send_failure(const std::optional<Failure>& failure, const ToParent& parent) {
  if (!failure) return;
  parent.send(tag::kind, failure->kind);
  parent.send(tag::message, failure->message);
  parent.send(tag::property, failure->property);
}

std::optional<Failure> failure_of(const Child& child) {
  if (const std::string* property = child.find(tag::property))
    return Failure{*property, *child.find(tag::kind), *child.find(tag::message)};
  if (const std::optional<Death>& death = child.death()) return failure_from(*death);
  return std::nullopt;
}

Trial try_alone(const Scenario& base, const Stage& stage, const Play& play,
                const std::function<bool(const std::optional<Failure>&)>& wanted) {
  const auto child = run_to_end(stage.prepare, [&](const ToParent& parent) {
    RehearsalOptions options = watched(stage);
    options.before_each = [&, watch = options.before_each](const Scenario& so_far) {
      watch(so_far);
      parent.send(tag::step);
    };
    const std::unique_ptr<Rehearsal> rehearsal = play(options);
    if (wanted(rehearsal->run().failure()))
      parent.send(tag::scenario, write_scenario(rehearsal->scenario()));
    send_failure(rehearsal->run().failure(), parent);
    parent.send(tag::turns, std::to_string(rehearsal->cluster().turns()));
  });
  if (!child) return {};

  Trial trial{.failure = failure_of(*child), .scenario = scenario_of(child.get(), base)};
  if (const std::string* turns = child->find(tag::turns)) trial.turns = std::stoll(*turns);
  if (const std::optional<Death>& death = child->death(); death && wanted(trial.failure)) {
    const auto steps = std::ranges::count(child->messages(), tag::step, &Child::Message::tag);
    trial.scenario = scenario_before(*death, steps, base, stage, play);
  }
  return trial;
}

std::optional<Telling> tell_alone(const Scenario& scenario, const Stage& stage) {
  const auto child = run_to_end(stage.prepare, [&](const ToParent& parent) {
    allow_time_for(scenario, stage.patience);
    RunOptions options = stage.rehearsal.run;
    options.story = [&](std::string_view line) { parent.send(tag::story, line); };
    const std::unique_ptr<ScenarioRun> run = run_scenario(scenario, options);
    for (const auto& [name, topic] : scenario.topics) {
      if (std::ranges::count(external_sources(run->cluster().layout().graph()), name) > 0) continue;
      for (const SeenRecord& seen : run->visible(name)) {
        parent.send(tag::output, fmt::format("{}/{}: {} = {} with time {}", name, seen.partition,
                                             show_key(seen.record.key, topic.format.key),
                                             show_value(seen.record.value, topic.format.value),
                                             seen.record.timestamp));
      }
    }
    send_failure(run->failure(), parent);
    allow_time_for(scenario, stage.patience);
    if (run->failure() && !is_repeatable(*run)) parent.send(tag::remembers);
  });
  if (!child) return std::nullopt;

  Telling telling{.failure = failure_of(*child),
                  .remembers = child->find(tag::remembers) != nullptr};
  for (const auto& [what, text] : child->messages()) {
    if (what == tag::story) telling.story.push_back(text);
    if (what == tag::output) telling.outputs.push_back(text);
  }
  return telling;
}

RehearsalOptions watched(const Stage& stage) {
  allow_processor_time(stage.patience);
  RehearsalOptions options = stage.rehearsal;
  options.before_each = [patience = stage.patience](const Scenario& so_far) {
    allow_time_for(so_far, patience);
  };
  return options;
}

// Any other scenario may be meant to take long.
void watch_for_saved_hang(const Scenario& scenario) {
  if (scenario.name == counterexample_name("hang")) allow_time_for(scenario, Stage().patience);
}

std::string counterexample_name(const std::string& property) {
  return counterexample_prefix + property;
}

Failure failure_from(const Death& death) {
  if (death.hung) return {"hang", "", "one step keeps the processor busy without end"};
  Failure failure{"crash", death.cause, "the process ends with " + death.cause};
  const std::string& words = death.last_words;
  if (words.empty()) return failure;
  failure.message += ", after writing:\n" + words;
  // Two assertions that fail are two bugs.
  if (const std::size_t at = words.rfind("Assertion"); at != std::string::npos)
    failure.kind += words.substr(at, words.find('\n', at) - at);
  return failure;
}

}  // namespace weir
