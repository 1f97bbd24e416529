#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "journal/follower.hpp"
#include "report/waits.hpp"
#include "topologies/application.hpp"

namespace weir::report {

enum class Fate : std::uint8_t { committed, rolled_back, uncommitted };
std::string_view name_of(Fate fate);
Fate fate_of(const journal::Attempt& attempt);

// Tells the records of one attempt apart in a partition.
std::int64_t fingerprint(const RecordView& record);

// Records the events of one application's run, in order. Work takes no virtual time, so each event
// that a timeline shows is also given a number, its moment.
class EventLog final : public journal::Follower {
 public:
  struct Event {
    enum class Kind : std::uint8_t { happened, visited, written, matched, failed };

    Kind kind = Kind::happened;
    const journal::Attempt* attempt = nullptr;
    // The attempt's latest.
    std::uint32_t event = 0;
    std::uint32_t moment = 0;
    NodeId node = 0;
    // A visit's timestamp, a written record's fingerprint, or an index into `causes`.
    std::int64_t number = 0;
    // A visit's origin as a TopicId, or -1; or the partition written to.
    std::int32_t place = -1;
    // The origin's offset; or, for a TaskEvent, how many input records there were.
    Offset offset = -1;

    const journal::TaskEvent& what() const { return attempt->events[event]; }
    Fate fate() const { return what().discarded ? Fate::rolled_back : fate_of(*attempt); }
  };
  struct Incident {
    std::uint32_t moment = 0;
    int instance = 0;
    faults::Transition transition;
    std::string words;
  };
  struct TaskMove {
    std::uint32_t moment = 0;
    int instance = 0;
    TaskId task;
    TaskPhase phase = TaskPhase::opened;
  };
  // A node threw for a record, and the task could not go on.
  struct Halt {
    int instance = 0;
    TaskId task;
    NodeId node = 0;
    std::string cause;
  };
  struct Span {
    std::uint32_t from = 0;
    // 0 while it is under way.
    std::uint32_t to = 0;
  };

  // Called after each event is recorded.
  std::function<void()> on_event;

  std::deque<Event> events;
  std::vector<std::string> causes;
  // The last for each record of the log, however often it was tried.
  std::map<std::pair<TopicPartition, Offset>, Halt> halts;
  std::vector<Incident> incidents;
  std::vector<TaskMove> moves;
  // As Journal::attempts.
  std::vector<Span> attempts;
  // The moment at which each step began.
  std::vector<std::uint32_t> steps;
  // The first moment of each wall-clock time.
  std::vector<std::pair<std::uint32_t, Timestamp>> clock;
  std::uint32_t moments = 0;
  WaitLog waits;

  // Not if the run has failed before its application was added.
  bool is_attached() const { return application_ != nullptr; }
  // The application must outlive all use of the event log.
  const topologies::Application& application() const { return *application_; }
  // The last moment before one of Journal::inputs was in the log.
  std::uint32_t arrival_of(std::size_t input) const;
  Timestamp time_at(std::uint32_t moment) const;

 private:
  void attached(const topologies::Application& application) override;
  void step_began(std::size_t index) override;
  void on_fault(int instance, std::string_view words, faults::Transition transition) override;
  void task_moved(int instance, TaskId task, TaskPhase phase) override;
  void held_back(int instance, TaskId task, std::optional<TaskId> by) override;
  void happened(const journal::Attempt& attempt) override;
  void ended(const journal::Attempt& attempt) override;
  void visited(NodeId node, Timestamp timestamp, const Origin& origin) override;
  void written(NodeId sink, std::int32_t partition, const RecordView& record) override;
  void matched(NodeId node) override;
  void failed(std::string_view cause) override;
  void halted(int instance, TaskId task, NodeId node, const Origin& origin,
              std::string_view cause) override;

  std::uint32_t tick();
  void add(Event event);
  void notify() const;

  const topologies::Application* application_ = nullptr;
  const journal::Attempt* attempt_ = nullptr;
  std::vector<std::uint32_t> arrivals_;
};

}  // namespace weir::report
