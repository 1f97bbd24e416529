#include "runtime/depot.hpp"

#include <utility>

namespace weir {

void Depot::Slot::withdraw_order() {
  ticket = 0;
  if (filled) given_back = std::move(filled->disk);
  filled.reset();
}

void Depot::tell_restorer() {
  ++changes_;
  board_.wake(restorer_strand);
}

Depot::Ticket Depot::order(Tenure tenure, std::size_t strand) {
  const Ticket ticket = ++last_ticket_;
  const auto slots = slots_.lock();
  Slot& slot = (*slots)[tenure.task];
  if (slot.ticket != 0 && slot.epoch > tenure.epoch) return ticket;
  slot.withdraw_order();
  slot.ticket = ticket;
  slot.epoch = tenure.epoch;
  slot.strand = strand;
  tell_restorer();
  return ticket;
}

void Depot::cancel(TaskId task, Ticket ticket) {
  const auto slots = slots_.lock();
  if (slots->at(task).ticket != ticket) return;
  slots->at(task).withdraw_order();
  tell_restorer();
}

std::optional<RestoredTask> Depot::collect(TaskId task, Ticket ticket) {
  const auto slots = slots_.lock();
  Slot& slot = slots->at(task);
  if (slot.ticket != ticket || !slot.filled) return std::nullopt;
  slot.ticket = 0;
  slot.collected = true;
  return std::exchange(slot.filled, std::nullopt);
}

void Depot::give_back(TaskId task, std::unique_ptr<TaskDisk> disk) {
  const auto slots = slots_.lock();
  slots->at(task).collected = false;
  slots->at(task).given_back = std::move(disk);
  tell_restorer();
}

std::map<TaskId, Depot::Entry> Depot::entries() const {
  std::map<TaskId, Entry> all;
  const auto slots = slots_.lock();
  for (const auto& [task, slot] : *slots)
    all[task] = {slot.ticket, slot.collected || slot.filled, slot.given_back != nullptr};
  return all;
}

std::unique_ptr<TaskDisk> Depot::take_back(TaskId task) {
  return std::move((*slots_.lock())[task].given_back);
}

void Depot::fill(TaskId task, Ticket ticket, RestoredTask restored) {
  const auto slots = slots_.lock();
  Slot& slot = slots->at(task);
  ++changes_;
  if (slot.ticket != ticket) {
    slot.given_back = std::move(restored.disk);
    return;
  }
  slot.filled = std::move(restored);
  board_.wake(slot.strand);
}

}  // namespace weir
