#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/guarded.hpp"
#include "ports/ports.hpp"
#include "ports/topic_state.hpp"
#include "shared/actor.hpp"
#include "shared/control_messages.hpp"

namespace weir::shared {

// What the coordinator has learned, for the other actors and for queries. Once posted, one never
// changes.
struct CoordinatorSnapshot {
  // Null until one has been read.
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Advances> advances;
  Offset advances_read_to = -1;
  // The instance's report as the log has it, or null.
  std::shared_ptr<const Report> reported;
  std::shared_ptr<const TopicStates> topics;
  // The number of the last ask_to_check_topics() request that `topics` answers.
  std::uint64_t topics_checked = 0;
  // Grows when offsets are found to have gone from the group.
  std::uint64_t offset_losses = 0;
  bool globals_ready = false;
  // These two are by the steady clock.
  Timestamp lease_until = no_timestamp;
  Timestamp stop_by = never;
  bool stopping = false;
  // Something has failed, so nothing more is to be committed.
  bool abandoning = false;

  bool operator==(const CoordinatorSnapshot&) const = default;
};

struct WorkerStatus {
  // Nothing until the worker's first producer is ready, since only then can it be fenced.
  std::optional<WorkerReport> report;
  // The tasks whose disks the worker holds, and those of them that run.
  std::vector<TaskId> holding;
  std::vector<TaskEpoch> running;

  bool operator==(const WorkerStatus&) const = default;
};

// What the other actors have told the coordinator.
struct Notes {
  std::vector<WorkerStatus> workers;
  std::vector<TaskId> caught_up;
  // Below these offsets, repartition topics and changelogs are no longer needed.
  std::map<TopicPartition, Offset> purgeable;
};

// An actor's progress, for the watchdog and for stopping.
struct ActorActivity {
  std::atomic<std::uint64_t> steps = 0;
  // The actor is in a step, or has more work for its next one.
  std::atomic<bool> busy = false;
  std::atomic<bool> stopped = false;
};

// The state that an instance's actors share. Safe from any thread; each change wakes the actors
// that it concerns.
class SharedState {
 public:
  // Takes the ports of every actor.
  explicit SharedState(std::span<const Ports> ports);

  std::shared_ptr<const CoordinatorSnapshot> snapshot() const { return *snapshot_.lock(); }
  void post(const CoordinatorSnapshot& snapshot);

  // False, and leaves `into` as it is, if the notes have not changed since the last call.
  bool take_notes(Notes& into);
  void note_status(std::size_t worker, WorkerStatus status);
  void note_caught_up(std::vector<TaskId> tasks);
  void note_purgeable(const std::map<TopicPartition, Offset>& offsets);

  // Asks the coordinator to keep up the query lease. `now` is by the steady clock.
  void ask_for_lease(Timestamp now);
  Timestamp lease_wanted_until() const { return lease_wanted_until_; }

  // For a worker that has seen a sign that a topic has changed. Returns the request's number.
  std::uint64_t ask_to_check_topics();
  std::uint64_t topic_checks_asked() const { return topic_checks_asked_; }

  // The first failure is the instance's.
  void fail(const std::exception_ptr& error = std::current_exception());
  std::exception_ptr failure() const { return *failure_.lock(); }

  std::span<ActorActivity> activities() { return activities_; }
  void wake(std::size_t actor) const { wakeups_[actor]->wake(); }
  void wake_all_but_coordinator() const;

 private:
  template <class Change>
  void change_notes(const Change& change);

  std::vector<Wakeup*> wakeups_;
  std::vector<ActorActivity> activities_;
  Guarded<std::shared_ptr<const CoordinatorSnapshot>> snapshot_;
  Guarded<Notes> notes_;
  std::atomic<bool> notes_changed_ = false;
  std::atomic<Timestamp> lease_wanted_until_ = no_timestamp;
  std::atomic<std::uint64_t> topic_checks_asked_ = 0;
  Guarded<std::exception_ptr> failure_;
};

}  // namespace weir::shared
