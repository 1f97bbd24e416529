#include <algorithm>
#include <array>
#include <filesystem>

#include "cluster/drops.hpp"
#include "commands.hpp"
#include "format/read.hpp"
#include "print_result.hpp"
#include "process/followed_run.hpp"
#include "process/trial.hpp"
#include "report/run_report.hpp"
#include "reports.hpp"
#include "run/assertions.hpp"
#include "run/saved_invariant.hpp"
#include "run/scenario_run.hpp"
#include "terminal.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> scenario_files(const std::vector<std::string>& arguments) {
  std::vector<std::string> files;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    if (!fs::is_directory(argument, ignored)) {
      files.push_back(argument);
      continue;
    }
    std::vector<std::string> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(argument)) {
      if (!entry.is_directory() && entry.path().extension() == ".json")
        found.push_back(entry.path());
    }
    if (found.empty()) throw UsageError(argument + ": this folder has no .json file");
    std::ranges::sort(found);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

run::RunOptions run_options(const ReplayArguments& arguments) {
  run::RunOptions options;
  if (arguments.trace)
    options.trace = [](std::string_view line) { fmt::print(stderr, "{}\n", line); };
  if (!arguments.rocksdb) return options;
#ifdef WEIR_HAS_ROCKSDB
  options.disks = disk::make_rocks_disk;
  return options;
#else
  throw UsageError("this program was built without RocksDB");
#endif
}

format::Scenario scenario_in(const std::string& file, const ReplayArguments& arguments) {
  format::Scenario scenario = format::read_scenario(file);
  scenario.seed = arguments.seed.value_or(scenario.seed);
  scenario.pace = scenario.pace || arguments.pace;
  return scenario;
}

int replay_file(const std::string& file, const ReplayArguments& arguments, run::RunOptions options,
                report::Section& section) {
  const format::Scenario scenario = scenario_in(file, arguments);
  if (has_upgrade(scenario) && !arguments.explain.empty())
    throw UsageError(file + ": --explain cannot follow a record through an upgrade step");
  if (scenario.loops && !arguments.explain.empty())
    throw UsageError(file + ": --explain cannot follow a record through poll loops; use --report");
  options.invariant = run::registered_invariant(scenario);
  if (scenario.loops || options.invariant) run::require_assertions_are_seen();
  run::assertions().intercept();
  std::optional<report::RunReport> report;
  if (arguments.reports.page || !arguments.explain.empty()) report.emplace(scenario, options);
  if (!arguments.no_fork) process::watch_for_saved_hang(scenario);
  std::unique_ptr<run::ScenarioRun> run;
  try {
    for (const format::Application& each : scenario.applications)
      check_client_settings(each.config);
    run = run::run_scenario(scenario, options);
  } catch (const Error&) {
    rethrow_naming(file);
  }

  const std::string hash = fmt::format("{:016x}", run->world().trace_hash());
  report::ReplayResult result{.file = file,
                              .how = fmt::format("seed {}, trace {}", scenario.seed, hash),
                              .trace_hash = hash,
                              .failure = run->failure()};
  if (!result.failure && !run->has_checked_invariant())
    result.failure = run::unchecked_invariant(scenario);
  for (const topologies::Application& application : run->applications()) {
    const std::string& label = application.journal().label;
    for (const std::string& warning : application.warnings())
      result.warnings.push_back(label + warning);
    for (const std::string& line : cluster::report_drops(application, run::scenario_printer()))
      result.drops.push_back(label + line);
    result.dropped += application.journal().committed_drops();
  }
  std::ranges::copy(run->judge().warnings(), std::back_inserter(result.warnings));
  for (const std::string& topic : run->output_topics()) result.outputs[topic] = run->visible(topic);

  section.heading.failure = result.failure;
  std::vector<std::string>& remarks = section.heading.remarks = result.drops;
  remarks.insert(remarks.begin(), scenario.name + (scenario.name.empty() ? "" : "; ") + result.how);
  for (const std::string& warning : result.warnings) remarks.push_back("warning: " + warning);
  if (report) {
    std::ranges::move(report->remarks(), std::back_inserter(remarks));
    result.explanations = report->explain(arguments.explain);
    if (arguments.reports.page) section.runs = report->data(result.failure);
  }
  return print_result(result, scenario, arguments.json);
}

std::string status_for(const checkers::Failure& failure) {
  if (failure.kind == run::unchecked) return "unchecked";
  return failure.property == "error" ? "error" : "failed";
}

int replay_here(const std::string& file, const ReplayArguments& arguments,
                const run::RunOptions& options, report::Section& section) {
  try {
    return arguments.brokers ? replay_on_brokers(file, arguments, section.heading.failure)
                             : replay_file(file, arguments, options, section);
  } catch (const std::exception& error) {
    const int status = report_current_error();
    section.heading.failure = {"error", "", error.what()};
    if (arguments.json) print_json({{"file", file}, {"passed", false}, {"error", error.what()}});
    return status;
  }
}

// So that a crash is a result, and no file meets what another left in a static variable.
int replay_apart(const std::string& file, const ReplayArguments& arguments,
                 const run::RunOptions& options, report::Section& section) {
  constexpr char status_tag = 's';
  constexpr char remark_tag = 'R';
  kernel::Child child(
      [&](const kernel::ToParent& parent) {
        const int status = replay_here(file, arguments, options, section);
        process::send_failure(section.heading.failure, parent);
        for (const std::string& remark : section.heading.remarks) parent.send(remark_tag, remark);
        process::send_runs(section.runs, parent);
        const bool printed = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
        if (!printed) print_error("standard output cannot be written");
        parent.send(status_tag, std::to_string(printed ? status : exit_failed));
      },
      kernel::Child::Output::inherited);
  while (!child.ended()) kernel::Child::listen(std::array{&child}, std::chrono::minutes(1));
  const std::optional<kernel::Death>& death = child.death();
  for (const auto& [tag, text] : child.messages()) {
    if (tag == remark_tag) section.heading.remarks.push_back(text);
  }
  section.runs = process::runs_sent_by(child);
  section.heading.failure = process::failure_of(child);
  if (!death) return std::stoi(*child.find(status_tag));

  const checkers::Failure failure = process::failure_from(*death);
  section.heading.failure = failure;
  if (arguments.reports.page)
    section.runs = process::follow_apart([&] { return scenario_in(file, arguments); }, options);
  if (arguments.json) {
    print_json({{"file", file},
                {"passed", false},
                {"property", failure.property},
                {"message", failure.message}});
  } else {
    fmt::print("{} {}\n     {}: {}\n", painted("FAIL", Colour::red), file, failure.property,
               failure.message);
  }
  return exit_failed;
}

}  // namespace

int replay(const ReplayArguments& arguments) {
  if (arguments.brokers && arguments.brokers->empty())
    throw UsageError("--brokers needs HOST:PORT");
  const run::RunOptions options = run_options(arguments);
  const std::vector<std::string> files = scenario_files(arguments.files);
  Reports reports(arguments.reports, "weir.replay", files);
  int worst = exit_held;
  std::size_t passed = 0;
  for (const std::string& file : files) {
    // On brokers the instances are processes of their own already.
    const bool here = arguments.no_fork || arguments.brokers;
    report::Section section{{.title = file, .status = "passed"}};
    const int status = (here ? replay_here : replay_apart)(file, arguments, options, section);
    if (const std::optional<checkers::Failure>& failure = section.heading.failure)
      section.heading.status = status_for(*failure);
    reports.add(std::move(section));
    passed += status == exit_held ? 1 : 0;
    worst = std::max(worst, status);
  }
  if (!arguments.json && files.size() > 1)
    fmt::print("{} passed, {} failed\n", passed, files.size() - passed);
  reports.write();
  return worst;
}

}  // namespace weir::cli
