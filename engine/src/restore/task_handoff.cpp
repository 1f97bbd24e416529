#include "restore/task_handoff.hpp"

#include <utility>

namespace weir::restore {

void TaskHandoff::Slot::withdraw_order() {
  ticket = 0;
  if (filled) given_back = std::move(filled->disk);
  filled.reset();
}

void TaskHandoff::tell_restorer() {
  ++changes_;
  shared_state_.wake(shared::restorer_actor);
}

TaskHandoff::Ticket TaskHandoff::order(shared::TaskEpoch task_epoch, std::size_t actor) {
  const Ticket ticket = ++last_ticket_;
  const auto slots = slots_.lock();
  Slot& slot = (*slots)[task_epoch.task];
  if (slot.ticket != 0 && slot.epoch > task_epoch.epoch) return ticket;
  slot.withdraw_order();
  slot.ticket = ticket;
  slot.epoch = task_epoch.epoch;
  slot.actor = actor;
  tell_restorer();
  return ticket;
}

void TaskHandoff::cancel(TaskId task, Ticket ticket) {
  const auto slots = slots_.lock();
  if (slots->at(task).ticket != ticket) return;
  slots->at(task).withdraw_order();
  tell_restorer();
}

std::optional<RestoredTask> TaskHandoff::collect(TaskId task, Ticket ticket) {
  const auto slots = slots_.lock();
  Slot& slot = slots->at(task);
  if (slot.ticket != ticket || !slot.filled) return std::nullopt;
  slot.ticket = 0;
  slot.collected = true;
  return std::exchange(slot.filled, std::nullopt);
}

void TaskHandoff::give_back(TaskId task, std::unique_ptr<TaskDisk> disk) {
  const auto slots = slots_.lock();
  slots->at(task).collected = false;
  slots->at(task).given_back = std::move(disk);
  tell_restorer();
}

std::map<TaskId, TaskHandoff::Entry> TaskHandoff::entries() const {
  std::map<TaskId, Entry> all;
  const auto slots = slots_.lock();
  for (const auto& [task, slot] : *slots)
    all[task] = {slot.ticket, slot.collected || slot.filled, slot.given_back != nullptr};
  return all;
}

std::unique_ptr<TaskDisk> TaskHandoff::take_back(TaskId task) {
  return std::move((*slots_.lock())[task].given_back);
}

void TaskHandoff::fill(TaskId task, Ticket ticket, RestoredTask restored) {
  const auto slots = slots_.lock();
  Slot& slot = slots->at(task);
  ++changes_;
  if (slot.ticket != ticket) {
    slot.given_back = std::move(restored.disk);
    return;
  }
  slot.filled = std::move(restored);
  shared_state_.wake(slot.actor);
}

}  // namespace weir::restore
