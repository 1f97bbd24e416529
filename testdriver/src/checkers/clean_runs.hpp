// The properties that give a run's input to healthy clusters, and compare the final results.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "topologies/applications.hpp"

namespace weir::checkers {

// Compares the run with one that reads the same input in the same order, with no fault.
void check_matches_clean_run(const topologies::Application& application, const Evidence& evidence,
                             Findings& findings);

// How the input reaches a healthy cluster.
struct Feed {
  using Input = journal::Journal::Input;

  // Each is dealt with before the next one comes.
  std::vector<std::vector<Input>> batches;
  // Such as "when the partitions are read in the order in/1, in/0".
  std::string when;
  // If any: there is one batch, which is in the log before the start, and is fetched in this order.
  std::vector<const broker::Partition*> backlog_order;
  bool uncached = false;
  std::optional<journal::VariedAnswers> varied;
};

Feed one_at_a_time(std::span<const Feed::Input> inputs);
// A partition at a time, in two opposite orders, so that each pair of partitions is tried both
// ways. Each order comes as producers that trail each other by `lag`, and as one backlog.
std::vector<Feed> by_partition(const topologies::Application& application,
                               std::optional<Duration> lag);
// The same feed, with other answers from the system's clocks and randomness. None if the
// application has not asked for any.
std::vector<Feed> with_other_answers(const Feed& feed, const std::set<journal::SystemUse>& uses);

// One instance of the same application, in a world of its own, after it has dealt with a feed.
class CleanRun {
 public:
  CleanRun(const topologies::Application& original, const Feed& feed);

  const topologies::Application& application() const { return *application_; }
  // What has stopped the instance, if anything.
  std::optional<std::string> error() const { return error_; }
  // The error was a suppress buffer's, which was told to shut down when full.
  bool shut_down() const { return shut_down_; }
  // Adds this run to the original's story.
  void tell() const;

 private:
  void play(const Feed& feed);

  const topologies::Application& original_;
  std::string when_;
  std::vector<std::string> story_;
  world::World world_;
  topologies::Applications alone_{world_};
  topologies::Application* application_ = nullptr;
  std::optional<std::string> error_;
  bool shut_down_ = false;
};

// The values of each output topic and key, in the order written. A null key counts as a key.
using Histories =
    std::map<std::pair<std::string, std::optional<Bytes>>, std::vector<std::optional<Bytes>>>;

Histories histories_of(const topologies::Application& application);

enum class Compared : std::uint8_t {
  // As a table: a null value deletes, and a null key is left out.
  last_values,
  // The same, where tasks race to write a key: the first may end with any value that the second
  // had.
  raced_values,
  // As events, in any order.
  events,
  // The same, but an event may come more than once.
  distinct_events,
};

struct ResultsDiffer {
  std::string topic;
  // Such as: for key "a", topic 'out' ends with 2 <first_when>, but with 3 <second_when>.
  std::string message;
};

struct NamedHistories {
  Histories histories;
  std::string when;
};

// The first difference in that topic.
std::optional<ResultsDiffer> difference_in(const NodeSpec& sink, Compared how,
                                           const NamedHistories& first,
                                           const NamedHistories& second, const Printer& print);

// One for each output topic.
std::vector<const NodeSpec*> output_sinks(const Graph& graph);

}  // namespace weir::checkers
