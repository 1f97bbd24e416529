// The commands, apart from how their arguments are parsed. Each returns the exit status, or throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenario/scenario.hpp"

namespace weir::cli {

constexpr int exit_held = 0;
constexpr int exit_failed = 1;
constexpr int exit_wrong_input = 2;

class UsageError : public Error {
 public:
  using Error::Error;
};

// A scenario file or a registered topology, with settings laid over it.
struct Subject {
  std::string file;
  std::string topology;
  std::string config_file;
  // Each is "name=value".
  std::vector<std::string> properties;
};

enum class Steps : bool { left_out, read };
Scenario load(const Subject& subject, Steps steps);

// Throws ConfigError for a property that librdkafka would refuse, so that a simulation is no kinder
// than production. It checks nothing in a program that was built without librdkafka.
void check_client_settings(const Config& config);

// Inside a catch block: prints the error, and returns the exit status that it calls for.
int report_current_error();
void print_error(const std::string& message);

struct ReplayArguments {
  std::vector<std::string> files;
  std::optional<std::uint64_t> seed;
  bool json = false;
  bool trace = false;
  bool rocksdb = false;
  bool no_fork = false;
};
int replay(const ReplayArguments& arguments);

struct ExploreArguments {
  Subject subject;
  std::optional<std::int64_t> runs;
  std::optional<std::string> time;
  std::optional<std::uint64_t> seed;
  int jobs = 1;
  std::optional<int> instances;
  std::optional<std::int32_t> partitions;
  std::vector<std::string> require;
  std::vector<std::string> without;
  std::string out = "counterexamples";
  bool json = false;
};
int explore(const ExploreArguments& arguments);

int run(const Subject& subject, const std::string& brokers, const std::optional<std::string>& http);
int describe(const Subject& subject, const std::string& format);
int list(bool json);

}  // namespace weir::cli
