// Measures the work of a simulation, to tell work that has no end from work that is only large, and
// to stop the latter before memory runs out. All of it is counted, so every build judges alike.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/record.hpp"
#include "topology/layout.hpp"
#include "world/workload.hpp"

namespace weir::journal {

struct TaskEvent;

// The run is past one of its RunLimits.
class RunTooLarge : public Error {
 public:
  using Error::Error;
};

struct RunLimits {
  // An estimate of the memory for the log and the journal, and for checking them.
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  // How much of that is taken before the run begins.
  std::uint64_t bytes_held = 0;
  // How often one record, with all that is made of it, may reach a node.
  std::uint64_t visits = std::numeric_limits<std::uint64_t>::max();
  // How many turns or records without progress make a livelock. A large run gets more.
  std::uint64_t livelock_threshold = 500'000;
};

class WorkMeter {
 public:
  explicit WorkMeter(const RunLimits& limits) : limits_(limits), bytes_(limits.bytes_held) {}

  // A report keeps more of each event.
  void set_followed(bool followed) { followed_ = followed; }
  // For each release of each application. The layout must outlive the meter's use.
  void add_release(const Layout& layout);

  // Throws RunTooLarge.
  void produced(const RecordView& record);

  // These are called from inside the engine. Past a limit they throw what no handler can skip.
  void happened(const Layout* release, const TaskEvent& event);
  void visited(NodeId node);
  void written(const Layout* release, NodeId sink, const RecordView& record);
  void stored(const StoreSpec& store, BytesView key, std::optional<BytesView> value);
  // Into the journal or the log, in some other way.
  void copied(std::size_t bytes);
  void attempted();

  // Begins a wait that may take the livelock threshold and `extra_turns`, beside the work on new
  // records.
  void begin_wait(std::uint64_t turn, std::uint64_t extra_turns);
  // Between two turns. Throws Livelock or RunTooLarge.
  void check(std::uint64_t turn);

 private:
  void consumed(const Layout* release, const TaskEvent& read);
  void count_work();
  void spend(std::uint64_t bytes);
  bool circulates() const;

  RunLimits limits_;
  bool followed_ = false;
  std::uint64_t bytes_ = 0;
  std::uint64_t visits_of_record_ = 0;
  // A hash of each store and key that has been written. Never iterated.
  absl::flat_hash_set<std::uint64_t> rows_;
  std::optional<std::string> too_large_;

  std::vector<const Layout*> releases_;
  // By release and node: the sources and sinks by which a topic's records can come back to it.
  std::map<const Layout*, std::vector<bool>> on_cycle_;
  // By offset.
  std::map<std::tuple<const Layout*, TaskId, NodeId>, std::vector<bool>> consumed_;
  std::uint64_t inputs_ = 0;
  // Records read, written and stored, but not those of a record that had been read before.
  std::uint64_t first_work_ = 0;
  bool repeating_ = false;

  struct Wait {
    std::uint64_t allowance = 0;
    std::uint64_t last_turn = 0;
    bool has_read_new_record = false;
    std::uint64_t first_work_before = 0;
    // Since the last new record.
    std::uint64_t repeated_work = 0;
    std::uint64_t fed_back = 0;
    // By node: its wall-clock callbacks, less those that its records can account for.
    std::map<NodeId, std::int64_t> alarms;
    std::int64_t most_alarms = 0;
  };
  Wait wait_;
};

}  // namespace weir::journal
