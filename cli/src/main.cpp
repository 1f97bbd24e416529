#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <limits>

#include "commands.hpp"
#include "scenario/limits.hpp"
#include "search/jobs.hpp"
#include "support/numbers.hpp"

namespace weir::cli {
namespace {

// Decimal only: CLI11's own conversion takes "-1" for a huge seed, and "010" for 8.
template <class Number, class Target>
void add_number(CLI::App& command, const std::string& flag, Target& target, Number low, Number high,
                const std::string& help) {
  const auto parse = [=, &target](const std::string& text) {
    const std::optional<Number> number = parse_integer<Number>(text);
    if (!number || *number < low || *number > high) {
      throw CLI::ValidationError(flag, "'" + text + "' is not a whole number from " +
                                           std::to_string(low) + " to " + std::to_string(high));
    }
    const Number valid = *number;
    target = valid;
  };
  command.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

void add_seed(CLI::App& command, std::optional<std::uint64_t>& seed) {
  add_number<std::uint64_t>(command, "--seed", seed, 0, std::numeric_limits<std::uint64_t>::max(),
                            "Decides every open choice (default: the file's, or 0)");
}

void add_subject(CLI::App& command, Subject& subject) {
  command.add_option("file", subject.file, "A scenario file")->type_name("FILE");
  command.add_option("--topology", subject.topology, "A registered topology, in place of a file")
      ->type_name("NAME");
}

void add_settings(CLI::App& command, Subject& subject) {
  command.add_option("--config", subject.config_file, "A properties file")->type_name("FILE");
  command.add_option("-X", subject.properties, "Set a property, over any file's")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_reports(CLI::App& command, ReportFiles& files) {
  // CLI11's own conversion would take an empty path for none.
  const auto add = [&](const char* flag, std::optional<std::string>& path, const char* help) {
    return command.add_option_function<std::string>(
        flag, [&path](const std::string& text) { path = text; }, help);
  };
  add("--report", files.page, "Write a page that shows the run")->type_name("F.html");
  add("--junit", files.junit, "Write the result as JUnit XML")->type_name("F.xml");
}

CLI::App* add_replay(CLI::App& app, ReplayArguments& arguments) {
  CLI::App* command =
      app.add_subcommand("replay", "Run scenarios in the simulator, or on a Kafka cluster");
  command->add_option("files", arguments.files, "Scenario files, or folders of them")
      ->type_name("FILE")
      ->required();
  add_seed(*command, arguments.seed);
  command->add_flag("--json", arguments.json, "Print one JSON object for each file");
  command->add_flag("--trace", arguments.trace, "Print all that happens, to standard error");
  command->add_flag("--rocksdb", arguments.rocksdb,
                    "Keep state in RocksDB, not on the simulated disk");
  command->add_flag("--no-fork", arguments.no_fork, "Run all in this process, as for a debugger");
  command->add_flag("--pace", arguments.pace, "Move the wall clock along with the records' times");
  add_reports(*command, arguments.reports);
  command->add_option("--explain", arguments.explain, "Say where the records with this key went")
      ->type_name("KEY")
      ->allow_extra_args(false);
  CLI::Option* brokers =
      command
          ->add_option("--brokers", arguments.brokers,
                       "Run on this cluster, under fresh topic names; the "
                       "built-in properties are not checked")
          ->type_name("HOST:PORT")
          ->excludes("--seed", "--rocksdb", "--no-fork", "--pace", "--report", "--explain");
  add_settings(*command, arguments.overrides);
  for (const char* flag : {"--config", "-X"}) command->get_option(flag)->needs(brokers);
  return command;
}

CLI::App* add_reset(CLI::App& app, ResetArguments& arguments) {
  CLI::App* command = app.add_subcommand(
      "reset", "Make a stopped application start afresh; a dry run without --execute");
  command->footer(
      "Moves the inputs' offsets, and deletes the application's internal topics and\n"
      "its local state. Input and output topics keep their records.");
  add_subject(*command, arguments.subject);
  command->add_option("--brokers", arguments.brokers, "The cluster's bootstrap address")
      ->type_name("HOST:PORT");
  add_settings(*command, arguments.subject);
  command->add_flag("--to-earliest", arguments.to_earliest,
                    "Read the inputs from their start (the default)");
  command->add_flag("--to-latest", arguments.to_latest, "Skip all that the inputs hold now");
  add_number<std::int64_t>(*command, "--to-offset", arguments.to_offset, 0,
                           std::numeric_limits<std::int64_t>::max(),
                           "Read each partition from this offset, or the nearest that it has");
  command
      ->add_option("--to-time", arguments.to_time,
                   "Read from this time on: milliseconds, or ISO 8601 with a zone")
      ->type_name("TIME");
  command->get_option("--to-earliest")->excludes("--to-latest", "--to-offset", "--to-time");
  command->get_option("--to-latest")->excludes("--to-offset", "--to-time");
  command->get_option("--to-offset")->excludes("--to-time");
  command->add_flag("--execute", arguments.execute, "Do it, and not just print it");
  return command;
}

CLI::App* add_record(CLI::App& app, RecordArguments& arguments) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  CLI::App* command = app.add_subcommand(
      "record", "Capture a topology's input from a Kafka cluster, as a scenario");
  command->footer("It only reads: it joins no group, and commits no offset.");
  add_subject(*command, arguments.subject);
  command->add_option("--brokers", arguments.brokers, "The cluster's bootstrap address")
      ->type_name("HOST:PORT");
  add_settings(*command, arguments.subject);
  command
      ->add_option("--out", arguments.out,
                   "The scenario to write; a large one gets files beside it")
      ->type_name("F.json")
      ->required();
  add_number<std::int64_t>(*command, "--from-offset", arguments.from_offset, 0, most,
                           "Start each partition at this offset");
  add_number<std::int64_t>(*command, "--to-offset", arguments.to_offset, 0, most,
                           "End each partition before this offset");
  command
      ->add_option("--from-time", arguments.from_time,
                   "Start at this time: milliseconds, or ISO 8601 with a zone")
      ->type_name("TIME");
  command->add_option("--to-time", arguments.to_time, "End before this time")->type_name("TIME");
  command->add_flag("--from-committed", arguments.from_committed,
                    "Start where the application has got to");
  add_number<std::int64_t>(*command, "--max-bytes", arguments.max_bytes, 1, most,
                           "Stop at this much input (default: 256 MiB)");
  add_number<std::int64_t>(*command, "--max-records", arguments.max_records, 1, most,
                           "Stop at this many input records");
  command->add_flag("--outputs", arguments.outputs, "Expect what the output topics hold");
  command->add_flag("--state", arguments.state,
                    "For a range that starts late, seed the stores from their changelogs");
  command->add_flag("--pace", arguments.pace,
                    "Have replays move the wall clock along with the records' times");
  command
      ->add_option("--mask", arguments.masks,
                   "Put pseudonyms in: key, value, value/user/email or header:NAME")
      ->type_name("PART")
      ->allow_extra_args(false);
  command->get_option("--from-committed")->excludes("--from-offset", "--from-time", "--outputs");
  command->get_option("--from-offset")->excludes("--from-time");
  return command;
}

CLI::App* add_dump(CLI::App& app, DumpArguments& arguments) {
  CLI::App* command = app.add_subcommand("dump", "Print a store, as JSON Lines");
  add_subject(*command, arguments.subject);
  command->add_option("--store", arguments.store, "Its name")->type_name("NAME")->required();
  command->add_option("--brokers", arguments.brokers, "Read its changelog from this cluster")
      ->type_name("HOST:PORT");
  command
      ->add_option("--state-dir", arguments.state_dir,
                   "Read the state directory of an instance that has stopped")
      ->type_name("DIR")
      ->excludes("--brokers");
  add_number<std::int32_t>(*command, "--partition", arguments.partition, 0,
                           std::numeric_limits<std::int32_t>::max(), "Only this one");
  add_settings(*command, arguments.subject);
  return command;
}

CLI::App* add_explore(CLI::App& app, ExploreArguments& arguments) {
  CLI::App* command = app.add_subcommand(
      "explore", "Search for a fault schedule that breaks a property, and shrink it");
  add_subject(*command, arguments.subject);
  add_settings(*command, arguments.subject);
  add_number<std::int64_t>(*command, "--runs", arguments.runs, 1, max_runs,
                           "How many schedules to try (default: 1000, or all that --time allows)");
  command->add_option("--time", arguments.time, "Stop searching after this long, such as 30s or 5m")
      ->type_name("DURATION");
  add_seed(*command, arguments.seed);
  add_number(*command, "--jobs", arguments.jobs, 1, max_jobs,
             "Processes to search in (default: 1)");
  add_number<int>(*command, "--instances", arguments.instances, 1, max_instances,
                  "Instances at the start (default: the file's, or drawn for each run)");
  add_number<std::int32_t>(
      *command, "--partitions", arguments.partitions, 1, max_partitions,
      "Partitions of every topic (default: the file's, or drawn for each run)");
  command
      ->add_option("--require", arguments.require,
                   "Check a property that the config does not promise")
      ->type_name("PROPERTY")
      ->allow_extra_args(false);
  command->add_option("--without", arguments.without, "Leave a kind of fault out")
      ->type_name("FAULT")
      ->allow_extra_args(false);
  command
      ->add_option("--out", arguments.out, "Where a counterexample goes (default: counterexamples)")
      ->type_name("DIR");
  add_reports(*command, arguments.reports);
  command->add_flag("--json", arguments.json, "Print the result as one JSON object");
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Stream processing with Kafka Streams' model, and a simulator to test it in.");
  app.require_subcommand(0, 1);

  ReplayArguments replay_arguments;
  const CLI::App* replay_command = add_replay(app, replay_arguments);
  ExploreArguments explore_arguments;
  const CLI::App* explore_command = add_explore(app, explore_arguments);

  Subject subject;
  std::string brokers;
  CLI::App* run_command =
      app.add_subcommand("run", "Run a topology on a Kafka cluster, until SIGTERM");
  add_subject(*run_command, subject);
  run_command->add_option("--brokers", brokers, "The cluster's bootstrap address")
      ->type_name("HOST:PORT");
  add_settings(*run_command, subject);
  std::optional<std::string> http;
  run_command->add_option("--http", http, "Serve /metrics, /health/live and /health/ready")
      ->type_name("HOST:PORT");

  ResetArguments reset_arguments;
  const CLI::App* reset_command = add_reset(app, reset_arguments);
  RecordArguments record_arguments;
  const CLI::App* record_command = add_record(app, record_arguments);
  DumpArguments dump_arguments;
  const CLI::App* dump_command = add_dump(app, dump_arguments);
  // An empty group hides it.
  const CLI::App* instance_command = app.add_subcommand(replay_instance_command)->group("");

  std::string format = "text";
  CLI::App* describe_command = app.add_subcommand("describe", "Print a topology");
  add_subject(*describe_command, subject);
  describe_command->add_option("--format", format, "How to print it")
      ->check(CLI::IsMember({"text", "mermaid", "json"}));

  bool json = false;
  CLI::App* list_command = app.add_subcommand("list", "List the registered topologies");
  list_command->add_flag("--json", json, "Print one JSON object for each");

  std::string old_file;
  std::string new_file;
  CLI::App* upgrade_command = app.add_subcommand(
      "check-upgrade", "Tell whether a new topology would lose the state of an old one");
  upgrade_command->footer("Each file is a scenario, or the output of `describe --format json`.");
  upgrade_command->add_option("old", old_file, "What runs now")->type_name("FILE")->required();
  upgrade_command->add_option("new", new_file, "What is to run")->type_name("FILE")->required();
  upgrade_command->add_flag("--json", json, "Print the result as one JSON object");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_held : exit_wrong_input;
  }
  if (*replay_command) return replay(replay_arguments);
  if (*explore_command) return explore(explore_arguments);
  if (*run_command) return run(subject, brokers, http);
  if (*reset_command) return reset(reset_arguments);
  if (*record_command) return record(record_arguments);
  if (*dump_command) return dump(dump_arguments);
  if (*instance_command) return replay_instance();
  if (*describe_command) return describe(subject, format);
  if (*upgrade_command) return check_upgrade(old_file, new_file, json);
  if (*list_command) return list(json);
  std::fputs(app.help().c_str(), stderr);
  return exit_wrong_input;
}

}  // namespace
}  // namespace weir::cli

int main(int argc, char** argv) {
  try {
    const int status = weir::cli::dispatch(argc, argv);
    if (std::fflush(stdout) != 0) throw weir::Error("standard output cannot be written");
    return status;
  } catch (...) {
    return weir::cli::report_current_error();
  }
}
