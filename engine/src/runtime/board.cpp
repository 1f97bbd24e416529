#include "runtime/board.hpp"

#include <chrono>

namespace weir {
namespace {

constexpr Duration lease_kept_after_query = std::chrono::minutes(5);

}  // namespace

Board::Board(std::span<const Ports> ports) : pulses_(ports.size()) {
  for (const Ports& each : ports) wakeups_.push_back(&each.wakeup);
  *bulletin_.lock() = std::make_shared<const Bulletin>();
  notes_.lock()->workers.resize(ports.size() - first_worker_strand);
}

void Board::post(const Bulletin& bulletin) {
  {
    const auto posted = bulletin_.lock();
    if (**posted == bulletin) return;
    *posted = std::make_shared<const Bulletin>(bulletin);
  }
  wake_all_but_coordinator();
}

void Board::wake_all_but_coordinator() const {
  for (std::size_t strand = restorer_strand; strand < wakeups_.size(); ++strand) wake(strand);
}

std::optional<Notes> Board::take_notes() {
  if (!notes_changed_.exchange(false)) return std::nullopt;
  const auto notes = notes_.lock();
  return Notes{notes->workers, notes->caught_up, std::exchange(notes->purgeable, {})};
}

template <class Change>
void Board::change_notes(const Change& change) {
  change(*notes_.lock());
  notes_changed_ = true;
  wake(coordinator_strand);
}

void Board::note_standing(std::size_t worker, WorkerStanding standing) {
  change_notes([&](Notes& notes) { notes.workers[worker] = std::move(standing); });
}

void Board::note_caught_up(std::vector<TaskId> tasks) {
  change_notes([&](Notes& notes) { notes.caught_up = std::move(tasks); });
}

void Board::note_purgeable(const std::map<TopicPartition, Offset>& offsets) {
  if (offsets.empty()) return;
  change_notes([&](Notes& notes) {
    for (const auto& [partition, offset] : offsets) notes.purgeable[partition] = offset;
  });
}

void Board::ask_for_lease(Timestamp now) {
  // Most queries find it wanted for long enough, and need wake nobody.
  if (after(now, lease_kept_after_query / 2) < lease_wanted_until_) return;
  lease_wanted_until_ = after(now, lease_kept_after_query);
  wake(coordinator_strand);
}

std::uint64_t Board::ask_to_check_topics() {
  const std::uint64_t number = ++topic_checks_asked_;
  wake(coordinator_strand);
  return number;
}

void Board::fail() {
  if (const auto first = failure_.lock(); !*first) *first = std::current_exception();
  wake(coordinator_strand);
}

}  // namespace weir
