#include "runtime/restorer.hpp"

#include <algorithm>

namespace weir {

Restorer::Restorer(const Layout& layout, const Settings& settings, const Ports& ports, Board& board,
                   Depot& depot, const Shelves& shelves, std::string instance_name)
    : layout_(layout),
      settings_(settings),
      ports_(ports),
      board_(board),
      depot_(depot),
      shelves_(shelves),
      instance_name_(std::move(instance_name)),
      consumer_(ports.log.make_consumer(instance_name_ + "-restore")),
      offsets_copy_(layout.control(TopicRole::offsets), *consumer_),
      leftovers_(ports, settings.cleanup_delay) {}

Progress Restorer::step() {
  const std::shared_ptr<const Bulletin> bulletin = board_.bulletin();
  if (bulletin->abandoning) {
    stopped_ = true;
    return Progress::worked;
  }
  read_plan(*bulletin);
  if (arrange()) return Progress::worked;
  if (stopping_) {
    stopped_ = !any_lent_;
    return stopped_ ? Progress::worked : Progress::idle;
  }
  if (remove_a_leftover()) return Progress::worked;
  Progress progress = step_replicas(true);
  if (progress != Progress::worked) progress = std::max(progress, step_replicas(false));
  tell_caught_up();
  return progress;
}

Timestamp Restorer::deadline() const {
  Timestamp first = leftovers_.deadline();
  for (const auto& [task, replica] : replicas_) first = std::min(first, replica.deadline());
  return first;
}

void Restorer::read_plan(const Bulletin& bulletin) {
  if (bulletin.plan == plan_ && bulletin.stopping == stopping_) return;
  plan_ = bulletin.plan;
  stopping_ = bulletin.stopping;
  arranged_at_changes_.reset();
  standbys_.clear();
  granted_.clear();
  if (!plan_ || stopping_) {
    leftovers_.follow({});
    return;
  }
  for (const Standby& standby : plan_->standbys) {
    if (standby.instance == instance_name_ &&
        std::ranges::binary_search(layout_.tasks(), standby.task))
      standbys_.insert(standby.task);
  }
  std::set<TaskId> elsewhere;
  for (const Grant& grant : plan_->grants) {
    if (grant.worker.starts_with(instance_name_)) {
      granted_.insert(grant.tenure.task);
    } else if (!standbys_.contains(grant.tenure.task) &&
               !grant.successor.starts_with(instance_name_)) {
      elsewhere.insert(grant.tenure.task);
    }
  }
  leftovers_.follow(elsewhere);
}

bool Restorer::remove_a_leftover() {
  const std::optional<TaskId> task = leftovers_.take_due();
  if (!task) return false;
  // A worker that hangs, or has not seen the plan, may still have it open.
  const Depot::Entry entry = depot_.entries()[*task];
  if (entry.lent || entry.given_back || replicas_.contains(*task)) return true;
  ports_.storage.remove(to_string(*task));
  ports_.logger.write(Severity::info, "removed the local state of task " + to_string(*task) +
                                          ", which runs elsewhere");
  return true;
}

bool Restorer::arrange() {
  const std::uint64_t changes = depot_.changes();
  if (arranged_at_changes_ == changes) return false;
  std::map<TaskId, Depot::Entry> entries = depot_.entries();
  for (const TaskId task : standbys_) entries.try_emplace(task);
  for (const auto& [task, replica] : replicas_) entries.try_emplace(task);
  any_lent_ = false;
  for (const auto& [task, entry] : entries) {
    any_lent_ = any_lent_ || entry.lent;
    if (!entry.lent && arrange(task, entry)) return true;
  }
  arranged_at_changes_ = changes;
  return false;
}

bool Restorer::arrange(TaskId task, const Depot::Entry& entry) {
  const bool needed = (entry.ticket != 0 && !stopping_) || standbys_.contains(task);
  const bool kept = needed || granted_.contains(task);
  if (const auto open = replicas_.find(task); open != replicas_.end()) {
    if (kept && open->second.ticket() != entry.ticket) open->second.serve(entry.ticket);
    if (kept) return false;
    open->second.close();
    replicas_.erase(open);
    return true;
  }
  if (needed) {
    std::unique_ptr<TaskDisk> disk = depot_.take_back(task);
    if (!disk) disk = std::make_unique<TaskDisk>(task, layout_, ports_, shelves_.at(task));
    replicas_
        .try_emplace(task, task, std::move(disk), layout_, settings_, ports_, *consumer_,
                     offsets_copy_)
        .first->second.serve(entry.ticket);
    return true;
  }
  if (kept || !entry.given_back) return false;
  depot_.take_back(task)->sync();
  return true;
}

Progress Restorer::step_replicas(bool ordered) {
  Progress progress = Progress::idle;
  auto next = replicas_.upper_bound(last_turn_);
  for (std::size_t tried = 0; tried < replicas_.size(); ++tried, ++next) {
    if (next == replicas_.end()) next = replicas_.begin();
    const TaskId task = next->first;
    if ((next->second.ticket() != 0) != ordered) continue;
    // Once one call has had to wait, the others likely would too, and each can take seconds.
    if (progress == Progress::blocked && next->second.asks_brokers()) continue;
    const Progress turn = step_replica(task);
    if (turn != Progress::idle) last_turn_ = task;
    if (turn == Progress::worked) return turn;
    progress = std::max(progress, turn);
  }
  return progress;
}

Progress Restorer::step_replica(TaskId task) {
  Replica& replica = replicas_.at(task);
  try {
    if (!replica.restored()) return replica.step(settings_.uncommitted_bytes / replicas_.size());
    depot_.fill(task, replica.ticket(), replica.hand_over());
  } catch (const CorruptStorage& error) {
    // Opening it again rebuilds it.
    ports_.logger.write(Severity::warning, error.what());
    arranged_at_changes_.reset();
  }
  replicas_.erase(task);
  return Progress::worked;
}

void Restorer::tell_caught_up() {
  std::vector<TaskId> tasks;
  for (const auto& [task, replica] : replicas_) {
    if (replica.caught_up() && standbys_.contains(task)) tasks.push_back(task);
  }
  if (tasks != caught_up_) board_.note_caught_up(caught_up_ = std::move(tasks));
}

}  // namespace weir
