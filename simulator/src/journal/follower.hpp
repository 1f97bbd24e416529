#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "journal/journal.hpp"

namespace weir::topologies {
class Application;
}  // namespace weir::topologies

namespace weir::journal {

// Observes one run as it goes, in more detail than the journal keeps. It must change nothing.
class Follower {
 public:
  enum class TaskPhase : std::uint8_t { opened, restoring, started, closed };
  static constexpr int brokers = -1;

  virtual ~Follower() = default;

  virtual void attached(const topologies::Application& application) = 0;
  virtual void step_began(std::size_t index) = 0;
  // Also when an instance exits, as from `stopping` to `down`.
  virtual void on_fault(int instance, std::string_view words, faults::Transition transition) = 0;
  virtual void task_moved(int instance, TaskId task, TaskPhase phase) = 0;
  virtual void held_back(int instance, TaskId task, std::optional<TaskId> by) = 0;

  // Of the attempt's last event.
  virtual void happened(const Attempt& attempt) = 0;
  virtual void ended(const Attempt& attempt) = 0;
  // As the Observer has them. Each belongs to the task and the attempt of the last event.
  virtual void visited(NodeId node, Timestamp timestamp, const Origin& origin) = 0;
  virtual void written(NodeId sink, std::int32_t partition, const RecordView& record) = 0;
  virtual void matched(NodeId node) = 0;
  virtual void failed(std::string_view cause) = 0;
  // This may come before the task's first event, since a record is decoded ahead of its turn.
  virtual void halted(int instance, TaskId task, NodeId node, const Origin& origin,
                      std::string_view cause) = 0;
};

// Calls a method of the follower, if there is one, and gives it the real clock.
template <class Method, class... Args>
void notify(Follower* follower, Method method, const Args&... args) {
  if (follower == nullptr) return;
  const kernel::SystemScope harness(nullptr);
  (follower->*method)(args...);
}

}  // namespace weir::journal
