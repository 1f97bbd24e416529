#include "shared/shared_state.hpp"

#include <chrono>

namespace weir::shared {
namespace {

constexpr Duration lease_kept_after_query = std::chrono::minutes(5);

}  // namespace

SharedState::SharedState(std::span<const Ports> ports) : activities_(ports.size()) {
  for (const Ports& each : ports) wakeups_.push_back(&each.wakeup);
  *snapshot_.lock() = std::make_shared<const CoordinatorSnapshot>();
  notes_.lock()->workers.resize(ports.size() - first_worker_actor);
}

void SharedState::post(const CoordinatorSnapshot& snapshot) {
  {
    const auto posted = snapshot_.lock();
    if (**posted == snapshot) return;
    *posted = std::make_shared<const CoordinatorSnapshot>(snapshot);
  }
  wake_all_but_coordinator();
}

void SharedState::wake_all_but_coordinator() const {
  for (std::size_t actor = restorer_actor; actor < wakeups_.size(); ++actor) wake(actor);
}

bool SharedState::take_notes(Notes& into) {
  if (!notes_changed_ || !notes_changed_.exchange(false)) return false;
  const auto notes = notes_.lock();
  into.workers = notes->workers;
  into.caught_up = notes->caught_up;
  into.purgeable = std::exchange(notes->purgeable, {});
  return true;
}

template <class Change>
void SharedState::change_notes(const Change& change) {
  change(*notes_.lock());
  notes_changed_ = true;
  wake(coordinator_actor);
}

void SharedState::note_status(std::size_t worker, WorkerStatus status) {
  change_notes([&](Notes& notes) { notes.workers[worker] = std::move(status); });
}

void SharedState::note_caught_up(std::vector<TaskId> tasks) {
  change_notes([&](Notes& notes) { notes.caught_up = std::move(tasks); });
}

void SharedState::note_purgeable(const std::map<TopicPartition, Offset>& offsets) {
  if (offsets.empty()) return;
  change_notes([&](Notes& notes) {
    for (const auto& [partition, offset] : offsets) notes.purgeable[partition] = offset;
  });
}

void SharedState::ask_for_lease(Timestamp now) {
  // Most queries find the lease requested for long enough, and need not wake the coordinator.
  if (after(now, lease_kept_after_query / 2) < lease_wanted_until_) return;
  lease_wanted_until_ = after(now, lease_kept_after_query);
  wake(coordinator_actor);
}

std::uint64_t SharedState::ask_to_check_topics() {
  const std::uint64_t number = ++topic_checks_asked_;
  wake(coordinator_actor);
  return number;
}

void SharedState::fail(const std::exception_ptr& error) {
  if (const auto first = failure_.lock(); !*first) *first = error;
  wake(coordinator_actor);
}

}  // namespace weir::shared
