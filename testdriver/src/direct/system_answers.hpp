#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "journal/system_use.hpp"
#include "kernel/virtual_system.hpp"
#include "ports/observer.hpp"

namespace weir::direct {

// Gives the user's code in a replay the times and the random numbers that it got in the run. As the
// observer of the replay's tasks, it knows which node asks.
class SystemAnswers final : public kernel::System, public TaskObserver, private RecordTracer {
 public:
  // Who asks, and by which call.
  using Question = std::pair<std::optional<NodeId>, kernel::SystemCall>;

  // For a replay that finds out what rests on answers which cannot be repeated: those that are
  // asked for at a start, and those to `questions`.
  void vary(std::uint64_t seed, std::set<Question> questions);

  // A start is that of a task or, with no answers, of the process.
  void begin_call(std::span<const journal::SystemAnswer> answers, bool is_start);
  void end_call();

  // Those that some call asked more often than in the run, or less often.
  const std::set<Question>& uneven() const { return uneven_; }
  bool asked_at_a_start() const { return asked_at_a_start_; }

  std::int64_t answer(kernel::SystemCall call) override;
  void sleep(std::chrono::nanoseconds time) override { made_up_.sleep(time); }
  RecordTracer* tracer() override { return this; }

 private:
  void visited(TaskId /*task*/, NodeId /*node*/, Timestamp /*timestamp*/,
               const Origin& /*origin*/) override {}
  void written(TaskId /*task*/, NodeId /*sink*/, std::int32_t /*partition*/,
               const RecordView& /*record*/) override {}
  void decoding(TaskId /*task*/, NodeId /*source*/) override {}
  void firing(TaskId /*task*/, NodeId /*node*/, const Firing& /*alarm*/) override {}

  std::map<Question, std::deque<std::int64_t>> known_;
  bool in_start_ = false;
  bool asked_at_a_start_ = false;
  std::set<Question> uneven_;

  // For what the run did not ask: the clocks go on from their last answers.
  kernel::StoppedClock last_times_;
  kernel::VirtualSystem made_up_{last_times_, 0};

  std::optional<kernel::Variation> variation_;
  std::set<Question> varied_;
};

}  // namespace weir::direct
