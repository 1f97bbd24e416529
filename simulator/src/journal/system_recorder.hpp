#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "journal/journal.hpp"
#include "journal/process_record.hpp"
#include "kernel/virtual_system.hpp"

namespace weir::journal {

// Answers the user's code on one thread when it reads a clock, draws random numbers or sleeps. It
// writes the answers into the journal, and notices a callback that takes too long.
class SystemRecorder final : public kernel::VirtualSystem {
 public:
  // `tracer` is null for the factory.
  SystemRecorder(Journal& journal, const Graph& graph, ProcessRecord& process,
                 const RecordTracer* tracer);

  void begin_step(SystemUse::Place outside_nodes) { outside_nodes_ = outside_nodes; }
  void end_step() {
    end_call();
    attempt_ = nullptr;
  }
  // The attempt's last event is a call into a task.
  void begin_call(Attempt& attempt) {
    end_call();
    attempt_ = &attempt;
    call_ = attempt.events.size() - 1;
    if (!decoded_.empty()) take_decoded(attempt.events.back());
  }
  void decoding(TaskId task, NodeId source) {
    decoding_for_ = task;
    note_progress();
    if (!decoded_.empty()) decoded_.erase({task, source});
  }
  void wall_alarm_fires(NodeId node, std::optional<Duration> interval);

  std::int64_t answer(kernel::SystemCall call) override;
  void sleep(std::chrono::nanoseconds time) override;
  std::string_view caller() const override;

  // An effect's stand-in is the outside service, and no replay calls it.
  bool in_stand_in = false;

 private:
  struct WallAlarm {
    NodeId node = 0;
    std::optional<Duration> interval;
    // Set if the processor time of this firing is measured.
    std::optional<std::chrono::nanoseconds> began_at;
  };
  struct Punctuation {
    std::int64_t firings = 0;
    // Of the firings in a row that computed for longer than the interval.
    std::int64_t overruns = 0;
    std::chrono::nanoseconds overrun_time{0};
  };

  void end_call() {
    if (alarm_) end_wall_alarm();
    VirtualSystem::begin_call();
    slept_ = {};
    if (journal_.varied) journal_.varied->variation.begin_call();
  }
  void end_wall_alarm();
  void take_decoded(const TaskEvent& call);
  void pass(Duration time) override;
  std::optional<NodeId> node() const;
  SystemUse use_of(kernel::SystemCall call) const;

  Journal& journal_;
  const Graph& graph_;
  ProcessRecord& process_;
  const RecordTracer* tracer_;
  // Whose code runs on this thread when no node's does.
  SystemUse::Place outside_nodes_ = SystemUse::Place::factory;

  // The call that is under way, if any.
  Attempt* attempt_ = nullptr;
  std::size_t call_ = 0;
  Duration slept_{0};
  std::optional<WallAlarm> alarm_;

  TaskId decoding_for_;
  // The answers that each source got for the record that it is yet to deliver.
  std::map<std::pair<TaskId, NodeId>, std::vector<SystemAnswer>> decoded_;
  std::map<std::pair<NodeId, Duration>, Punctuation> punctuations_;
  std::int64_t sleeps_after_overrun_ = 0;
};

}  // namespace weir::journal
