#include "restore/stale_directories.hpp"

#include <algorithm>

namespace weir::restore {

void StaleDirectories::follow(const std::set<TaskId>& elsewhere) {
  std::erase_if(due_at_, [&](const auto& entry) { return !elsewhere.contains(entry.first); });
  if (elsewhere.empty()) return;
  for (const std::string& database : ports_.storage.list()) {
    const std::optional<TaskId> task = shared::parse_task_id(database);
    if (task && elsewhere.contains(*task))
      due_at_.try_emplace(*task, after(ports_.clock.steady(), delay_));
  }
}

Timestamp StaleDirectories::deadline() const {
  Timestamp first = never;
  for (const auto& [task, time] : due_at_) first = std::min(first, time);
  return first;
}

std::optional<TaskId> StaleDirectories::take_due() {
  const auto due = std::ranges::find_if(
      due_at_, [&](const auto& entry) { return entry.second <= ports_.clock.steady(); });
  if (due == due_at_.end()) return std::nullopt;
  return due_at_.extract(due).key();
}

}  // namespace weir::restore
