// What the checkers share: the run that they judge, and how they word a finding.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "broker/cluster.hpp"
#include "checkers/evidence/property.hpp"
#include "config/settings.hpp"
#include "journal/journal.hpp"
#include "restore/global_stores.hpp"
#include "task/task.hpp"
#include "weir/topology.hpp"

namespace weir::checkers {

// Puts bytes of a given format into words.
using Printer = std::function<std::string(std::optional<BytesView>, const Format&)>;

// A simulation that has come to rest.
struct Evidence {
  const Layout& layout;
  std::reference_wrapper<const TopologyFactory> topology;
  const broker::Cluster& brokers;
  const journal::Journal& journal;
  config::Settings settings;
  // Whether any instance is live, and the tasks that those are running.
  bool any_live = false;
  std::vector<const task::Task*> running;
  std::vector<const restore::GlobalStores*> globals;
  // The tasks that say that they wait out max.task.idle.ms, if that is above 0.
  std::set<TaskId> idling;
  Printer print;
  // What the live instances show to queries, standbys included.
  std::vector<const shared::StoreRegistry*> store_registries;
  Checks checks;
  // Several releases have shared the work, so no one topology can do it again.
  bool upgraded = false;
  // If set: the keys of a store's rows in one task whose copies need not agree.
  std::function<std::set<Bytes>(TaskId, StoreId)> excused_rows;

  std::optional<CommittedOffset> last_committed(const TopicPartition& input) const {
    return brokers.offsets.last_committed(layout.application_id(), input);
  }
};

struct Failure {
  // A property's name, "expectation", "unfired_fault", "invariant", "exception", "crash" or "hang".
  std::string property;
  // Tells a property's ways of failing apart, so that shrinking can keep to one.
  std::string kind;
  std::string message;
};

// Collects what checks find. Only the first failure counts: the rest tend to follow from it.
class Findings {
 public:
  void fail(Failure failure);
  void fail(Property property, std::string kind, std::string message);
  void warn(std::string warning);

  const std::optional<Failure>& failure() const { return failure_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::optional<Failure> failure_;
  std::vector<std::string> warnings_;
};

// Calls `visit(attempt, event)` for all committed work, for each task in the order it was done.
template <class Visit>
void for_each_committed(const journal::Journal& journal, Visit visit) {
  for (const journal::Attempt* attempt : journal.ended()) {
    if (!attempt->committed()) continue;
    for (const journal::TaskEvent& event : attempt->events) {
      if (!event.discarded) visit(*attempt, event);
    }
  }
}

// The same topology, which checks the property `serde` on each key and value that it writes. It
// must not outlive the other arguments.
Topology with_serdes_watched(const Topology& topology, const Evidence& evidence,
                             Findings& findings);

// How often a checker tries again when the user's code says that its failure will pass.
constexpr int most_tries = 1000;

// Calls `work` again while it throws a Transient. A call that throws must have no effect.
template <class Transient, class Work>
auto retrying(const Work& work) {
  for (int tries = 1;; ++tries) {
    try {
      return work();
    } catch (const Transient&) {
      if (tries == most_tries) throw;
    }
  }
}

// The store that the node writes, or null. A processor's stores are its own business.
const StoreSpec* store_of(const Graph& graph, NodeId node);
// The store that an event is about, itself or through its node.
std::optional<StoreId> store_concerned(const Graph& graph, const journal::TaskEvent& event);

// The checkers' own arithmetic of windows. It shares no code with the operators'.
Window window_from(Timestamp start, const WindowSpec& windows);
Window window_in(BytesView windowed_key, const WindowSpec& windows);
bool window_is_closed(Window window, const WindowSpec& windows, Timestamp stream_time);
// How many bytes at the end of a row's key the window store has added.
std::size_t suffix_bytes(const WindowSpec& windows);
// The time in a row's key that its retention goes by.
Timestamp row_time_in(BytesView row_key, const WindowSpec& windows);

}  // namespace weir::checkers
