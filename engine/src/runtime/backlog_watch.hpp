#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ports/ports.hpp"
#include "runtime/task_inputs.hpp"

namespace weir {

// Finds out when a task has had all that was in the application's inputs at some time of the wall
// clock, for the timers that wait for that.
//
// A round follows the records' way. It notes the ends of the inputs furthest upstream, and waits
// until their tasks have committed that far. What those made of the records is then in the next
// repartition topics, so it notes their ends, and so on down to the task's own inputs. No end is
// taken twice, so a round finishes however busy the inputs are.
class BacklogWatch {
 public:
  BacklogWatch(TaskId task, const Layout& layout, const TaskInputs& inputs, const Ports& ports);

  // Takes when the first such timer is due. False if it got no further.
  bool step(Timestamp first_due);
  // By the wall clock: the timers that are due by then may fire.
  Timestamp read_to() const { return read_to_; }
  bool holds_timers() const { return holds_timers_; }
  // By the steady clock: when to step again, while it holds timers.
  Timestamp deadline() const { return reading_ ? never : ask_at_; }
  // The ends may be those of a topic that has been made anew.
  void forget_ends();

 private:
  struct Goal {
    TopicPartition partition;
    OffsetRange range;
  };

  void begin_round(Timestamp wall_clock);
  bool take_ends();
  bool check_commits();
  bool has_read_own_inputs() const;

  const Layout& layout_;
  const TaskInputs& inputs_;
  Ports ports_;
  // Each feeds only later ones. The last is the task's own inputs.
  std::vector<std::vector<TopicPartition>> stages_;

  Timestamp read_to_ = no_timestamp;
  bool holds_timers_ = false;
  // By the wall clock, when the round under way began.
  std::optional<Timestamp> round_;
  std::size_t stage_ = 0;
  // What is left of the stage; none until its ends are taken.
  std::vector<Goal> goals_;
  // It has the ends of the last stage, and nothing more to ask.
  bool reading_ = false;
  std::size_t most_per_question_ = 0;
  // By the steady clock.
  Timestamp began_at_ = no_timestamp;
  Timestamp ask_at_ = no_timestamp;
};

}  // namespace weir
