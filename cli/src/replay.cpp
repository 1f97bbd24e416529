#include <algorithm>
#include <array>
#include <filesystem>

#include "commands.hpp"
#include "driver/drops.hpp"
#include "json_output.hpp"
#include "replay/scenario_run.hpp"
#include "replay_result.hpp"
#include "report/paths.hpp"
#include "report/reports.hpp"
#include "scenario/read.hpp"
#include "search/trial.hpp"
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

RunOptions run_options(const ReplayArguments& arguments) {
  RunOptions options;
  if (arguments.trace)
    options.trace = [](std::string_view line) { fmt::print(stderr, "{}\n", line); };
  if (!arguments.rocksdb) return options;
#ifdef WEIR_HAS_ROCKSDB
  options.disks = sim::make_rocks_disk;
  return options;
#else
  throw UsageError("this program was built without RocksDB");
#endif
}

Scenario scenario_in(const std::string& file, const ReplayArguments& arguments) {
  Scenario scenario = read_scenario(file);
  scenario.seed = arguments.seed.value_or(scenario.seed);
  scenario.pace = scenario.pace || arguments.pace;
  return scenario;
}

int replay_file(const std::string& file, const ReplayArguments& arguments, RunOptions options,
                Section& section) {
  const Scenario scenario = scenario_in(file, arguments);
  Chronicle chronicle;
  // A chronicle knows the nodes of one topology.
  const bool upgrades = has_upgrade(scenario);
  if (upgrades && !arguments.explain.empty())
    throw UsageError(file + ": --explain cannot follow a record through an upgrade step");
  if (!upgrades && (arguments.reports.page || !arguments.explain.empty()))
    options.follower = &chronicle;
  if (!arguments.no_fork) watch_for_saved_hang(scenario);
  std::unique_ptr<ScenarioRun> run;
  try {
    check_client_settings(scenario.config);
    run = run_scenario(scenario, options);
  } catch (const Error&) {
    rethrow_naming(file);
  }

  const sim::Cluster& cluster = run->cluster();
  const std::string hash = fmt::format("{:016x}", cluster.trace_hash());
  ReplayResult result{.file = file,
                      .how = fmt::format("seed {}, trace {}", scenario.seed, hash),
                      .trace_hash = hash,
                      .failure = run->failure(),
                      .warnings = cluster.warnings(),
                      .dropped = cluster.journal().committed_drops(),
                      .drops = report_drops(cluster, scenario_printer())};
  result.warnings.insert(result.warnings.end(), run->warnings().begin(), run->warnings().end());
  for (const sim::Site& release : cluster.releases()) {
    for (const std::string& topic : output_topics(release.layout))
      result.outputs[topic] = run->visible(topic);
  }

  section.heading.failure = result.failure;
  std::vector<std::string>& remarks = section.heading.remarks = result.drops;
  remarks.insert(remarks.begin(), scenario.name + (scenario.name.empty() ? "" : "; ") + result.how);
  for (const std::string& warning : result.warnings) remarks.push_back("warning: " + warning);
  if (upgrades) remarks.emplace_back("A run with an upgrade step is not drawn.");
  if (options.follower != nullptr) {
    std::ranges::move(chronicle.waits.lines(), std::back_inserter(remarks));
    const Paths paths(chronicle, scenario);
    for (const std::string& key : arguments.explain)
      result.explanations.push_back(explain(paths, key));
    if (arguments.reports.page) section.run = run_data(paths, result.failure);
  }
  return print_result(result, scenario, arguments.json);
}

int replay_here(const std::string& file, const ReplayArguments& arguments,
                const RunOptions& options, Section& section) {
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
                 const RunOptions& options, Section& section) {
  constexpr char status_tag = 's';
  constexpr char remark_tag = 'R';
  constexpr char run_tag = 'D';
  Child child(
      [&](const ToParent& parent) {
        const int status = replay_here(file, arguments, options, section);
        send_failure(section.heading.failure, parent);
        for (const std::string& remark : section.heading.remarks) parent.send(remark_tag, remark);
        parent.send(run_tag, section.run);
        const bool printed = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
        if (!printed) print_error("standard output cannot be written");
        parent.send(status_tag, std::to_string(printed ? status : exit_failed));
      },
      Child::Voice::heard);
  while (!child.ended()) Child::listen(std::array{&child}, std::chrono::minutes(1));
  const std::optional<Death>& death = child.death();
  for (const auto& [tag, text] : child.messages()) {
    if (tag == remark_tag) section.heading.remarks.push_back(text);
    if (tag == run_tag) section.run = text;
  }
  section.heading.failure = failure_of(child);
  if (!death) return std::stoi(*child.find(status_tag));

  const Failure failure = failure_from(*death);
  section.heading.failure = failure;
  if (arguments.reports.page)
    section.run = follow_apart([&] { return scenario_in(file, arguments); }, options);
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
  const RunOptions options = run_options(arguments);
  const std::vector<std::string> files = scenario_files(arguments.files);
  Reports reports(arguments.reports, "weir.replay", files);
  int worst = exit_held;
  std::size_t passed = 0;
  for (const std::string& file : files) {
    // On brokers the instances are processes of their own already.
    const bool here = arguments.no_fork || arguments.brokers;
    Section section{{.title = file, .status = "passed"}};
    const int status = (here ? replay_here : replay_apart)(file, arguments, options, section);
    if (const std::optional<Failure>& failure = section.heading.failure)
      section.heading.status = failure->property == "error" ? "error" : "failed";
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
