#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "runtime/leftovers.hpp"
#include "runtime/replica.hpp"
#include "runtime/strand.hpp"

namespace weir {

// Opens, restores and closes all of an instance's task state, so that no running task waits for
// any of that. The tasks that workers have ordered go before the standbys.
class Restorer final : public Strand {
 public:
  Restorer(const Layout& layout, const Settings& settings, const Ports& ports, Board& board,
           Depot& depot, const Shelves& shelves, std::string instance_name);

  Progress step() override;
  Timestamp deadline() const override;
  bool waits() const override { return false; }
  bool stopped() const override { return stopped_; }

 private:
  void read_plan(const Bulletin& bulletin);
  // Opens or closes at most one task's state. False once there is none left to do.
  bool arrange();
  bool arrange(TaskId task, const Depot::Entry& entry);
  Progress step_replicas(bool ordered);
  Progress step_replica(TaskId task);
  bool remove_a_leftover();
  void tell_caught_up();

  const Layout& layout_;
  const Settings& settings_;
  Ports ports_;
  Board& board_;
  Depot& depot_;
  const Shelves& shelves_;
  std::string instance_name_;
  std::unique_ptr<Consumer> consumer_;
  OffsetsCopy offsets_copy_;
  Leftovers leftovers_;

  std::shared_ptr<const Plan> plan_;
  bool stopping_ = false;
  bool stopped_ = false;
  std::set<TaskId> standbys_;
  // Granted to a worker here, which may order them at any moment.
  std::set<TaskId> granted_;
  std::optional<std::uint64_t> arranged_at_changes_;
  bool any_lent_ = false;

  std::map<TaskId, Replica> replicas_;
  TaskId last_turn_;
  std::vector<TaskId> caught_up_;
};

}  // namespace weir
