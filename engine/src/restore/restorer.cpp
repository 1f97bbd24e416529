#include "restore/restorer.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace weir::restore {

Restorer::Restorer(const Layout& layout, const config::Settings& settings, const Ports& ports,
                   shared::SharedState& shared_state, TaskHandoff& handoff,
                   const shared::StoreRegistry& store_registry, std::string instance_name)
    : layout_(layout),
      settings_(settings),
      ports_(ports),
      shared_state_(shared_state),
      handoff_(handoff),
      store_registry_(store_registry),
      instance_name_(std::move(instance_name)),
      consumer_(ports.log.make_consumer(instance_name_ + "-restore")),
      offsets_copy_(layout.control(TopicRole::offsets), *consumer_, layout.sizes()) {}

Progress Restorer::step() {
  const std::shared_ptr<const shared::CoordinatorSnapshot> snapshot = shared_state_.snapshot();
  if (snapshot->abandoning) {
    stopped_ = true;
    return Progress::worked;
  }
  read_plan(*snapshot);
  if (arrange()) return Progress::worked;
  if (stopping_) {
    stopped_ = !any_lent_;
    return stopped_ ? Progress::worked : Progress::idle;
  }
  if (remove_a_stale_directory()) return Progress::worked;
  Progress progress = step_restores(true);
  if (progress != Progress::worked) progress = std::max(progress, step_restores(false));
  report_caught_up();
  return progress;
}

Timestamp Restorer::deadline() const {
  return std::min(shared::earliest_of(std::views::values(remove_at_), std::identity()),
                  shared::earliest_of(std::views::values(restores_), &TaskRestore::deadline));
}

void Restorer::read_plan(const shared::CoordinatorSnapshot& snapshot) {
  if (snapshot.plan == plan_ && snapshot.stopping == stopping_) return;
  plan_ = snapshot.plan;
  stopping_ = snapshot.stopping;
  arranged_at_changes_.reset();
  standbys_.clear();
  granted_.clear();
  if (!plan_ || stopping_) {
    remove_at_.clear();
    return;
  }
  for (const shared::Standby& standby : plan_->standbys) {
    if (standby.instance == instance_name_ &&
        std::ranges::binary_search(layout_.tasks(), standby.task))
      standbys_.insert(standby.task);
  }
  std::set<TaskId> elsewhere;
  for (const shared::Grant& grant : plan_->grants) {
    if (grant.worker.starts_with(instance_name_)) {
      granted_.insert(grant.task_epoch.task);
    } else if (!standbys_.contains(grant.task_epoch.task) &&
               !grant.successor.starts_with(instance_name_)) {
      elsewhere.insert(grant.task_epoch.task);
    }
  }
  schedule_removals(elsewhere);
}

void Restorer::schedule_removals(const std::set<TaskId>& elsewhere) {
  std::erase_if(remove_at_, [&](const auto& entry) { return !elsewhere.contains(entry.first); });
  if (elsewhere.empty()) return;
  for (const std::string& database : ports_.storage.list()) {
    const std::optional<TaskId> task = shared::parse_task_id(database);
    if (task && elsewhere.contains(*task))
      remove_at_.try_emplace(*task, after(ports_.clock.steady(), settings_.cleanup_delay));
  }
}

bool Restorer::remove_a_stale_directory() {
  const auto due = std::ranges::find_if(
      remove_at_, [&](const auto& entry) { return entry.second <= ports_.clock.steady(); });
  if (due == remove_at_.end()) return false;
  const TaskId task = remove_at_.extract(due).key();
  // A worker that hangs, or has not seen the plan, may still have it open.
  const TaskHandoff::Entry entry = handoff_.entries()[task];
  if (entry.lent || entry.given_back || restores_.contains(task)) return true;
  ports_.storage.remove(to_string(task));
  ports_.logger.write(Severity::info, "removed the local state of task " + to_string(task) +
                                          ", which runs elsewhere");
  return true;
}

bool Restorer::arrange() {
  const std::uint64_t changes = handoff_.changes();
  if (arranged_at_changes_ == changes) return false;
  std::map<TaskId, TaskHandoff::Entry> entries = handoff_.entries();
  for (const TaskId task : standbys_) entries.try_emplace(task);
  for (const auto& [task, task_restore] : restores_) entries.try_emplace(task);
  any_lent_ = false;
  for (const auto& [task, entry] : entries) {
    any_lent_ = any_lent_ || entry.lent;
    if (!entry.lent && arrange(task, entry)) return true;
  }
  arranged_at_changes_ = changes;
  return false;
}

bool Restorer::arrange(TaskId task, const TaskHandoff::Entry& entry) {
  const bool needed = (entry.ticket != 0 && !stopping_) || standbys_.contains(task);
  const bool kept = needed || granted_.contains(task);
  if (const auto open = restores_.find(task); open != restores_.end()) {
    if (kept && open->second.ticket() != entry.ticket) open->second.serve(entry.ticket);
    if (kept) return false;
    open->second.close();
    restores_.erase(open);
    return true;
  }
  if (needed) {
    std::unique_ptr<TaskDisk> disk = handoff_.take_back(task);
    if (!disk) disk = open_disk(task);
    if (!disk) return true;
    restores_
        .try_emplace(task, task, std::move(disk), layout_, settings_, ports_, *consumer_,
                     offsets_copy_)
        .first->second.serve(entry.ticket);
    return true;
  }
  if (kept || !entry.given_back) return false;
  handoff_.take_back(task)->close();
  return true;
}

std::unique_ptr<TaskDisk> Restorer::open_disk(TaskId task) {
  std::unique_ptr<Database> database;
  if (std::ranges::any_of(layout_.subtopology(task).stores,
                          [&](StoreId store) { return layout_.store(store).persistent; })) {
    database = open_or_remove(to_string(task), ports_);
    if (!database) return nullptr;
  }
  return std::make_unique<TaskDisk>(task, std::move(database), layout_, ports_,
                                    store_registry_.at(task));
}

Progress Restorer::step_restores(bool ordered) {
  Progress progress = Progress::idle;
  auto next = restores_.upper_bound(last_turn_);
  for (std::size_t tried = 0; tried < restores_.size(); ++tried, ++next) {
    if (next == restores_.end()) next = restores_.begin();
    const TaskId task = next->first;
    if ((next->second.ticket() != 0) != ordered) continue;
    // Once one call has had to wait, the others likely would too, and each can take seconds.
    if (progress == Progress::blocked && next->second.asks_brokers()) continue;
    const Progress turn = step_restore(task);
    if (turn != Progress::idle) last_turn_ = task;
    if (turn == Progress::worked) return turn;
    progress = std::max(progress, turn);
  }
  return progress;
}

Progress Restorer::step_restore(TaskId task) {
  TaskRestore& task_restore = restores_.at(task);
  try {
    if (!task_restore.restored()) return task_restore.step();
    handoff_.fill(task, task_restore.ticket(), task_restore.take_result());
  } catch (const CorruptStorage& error) {
    // Opening it again rebuilds it.
    ports_.logger.write(Severity::warning, error.what());
    arranged_at_changes_.reset();
  }
  restores_.erase(task);
  return Progress::worked;
}

void Restorer::report_caught_up() {
  std::vector<TaskId> tasks;
  for (const auto& [task, task_restore] : restores_) {
    if (task_restore.caught_up() && standbys_.contains(task)) tasks.push_back(task);
  }
  if (tasks != caught_up_) shared_state_.note_caught_up(caught_up_ = std::move(tasks));
}

}  // namespace weir::restore
