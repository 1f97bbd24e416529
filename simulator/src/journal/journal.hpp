#pragma once

#include <any>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "broker/partition.hpp"
#include "journal/system_use.hpp"
#include "journal/work_meter.hpp"
#include "ports/observer.hpp"
#include "ports/topic_state.hpp"
#include "topology/layout.hpp"
#include "weir/detail/effect_call.hpp"
#include "weir/faults.hpp"

namespace weir::journal {

class Follower;

// One call of the engine's Observer about a task.
struct TaskEvent {
  enum class Kind : std::uint8_t {
    started,
    consumed,
    advance_requested,
    limit_set,
    caches_flushed,
    alarm_fired,
    clock_read,
    global_read,
    effect_called,
    record_reached,
    record_left,
    time_reached,
    limit_reached,
    dropped,
    stored,
    released,
  };

  Kind kind = Kind::consumed;
  // Its task was closed before the attempt ended, so no commit covers it.
  bool discarded = false;
  bool has_key = false;
  DropReason reason = DropReason::null_key;
  TaskId task;
  // A node; for `stored` and `released`, a store; for `limit_set`, a limit.
  std::size_t subject = 0;
  // An offset or a time; for `stored` and `released`, an index into Journal::rows; for
  // `global_read` and `effect_called`, one into Journal::pages and Journal::calls.
  std::int64_t number = 0;
  std::size_t alarm = 0;
  // For `record_reached`: the input record that it stems from, in the task's partition.
  TopicId origin_topic = 0;
  Offset origin_offset = -1;
  // For `consumed`. Its log may have been deleted or truncated since.
  const broker::LogEntry* entry = nullptr;

  // Whether the event is a call into the task, as against a consequence of such a call.
  bool drives() const { return kind <= Kind::alarm_fired; }
  bool is_answer() const { return !drives() && kind <= Kind::effect_called; }
};

// What a worker did from one commit of offsets, or abort, to the next.
struct Attempt {
  struct Writes {
    std::int64_t sent = 0;
    std::int64_t landed = 0;
    // The transaction that they landed in, if any.
    const broker::Verdict* transaction = nullptr;

    // To a reader under read_committed.
    std::int64_t visible() const {
      return transaction == nullptr || *transaction == broker::Verdict::committed ? landed : 0;
    }
    bool all_visible() const { return visible() == sent; }
  };

  // Counts attempts in the order that they began, from 1.
  broker::WriteTag tag = 0;
  int instance = 0;
  std::vector<TaskEvent> events;
  // In the order of the events. The trace leaves them out, as a static's initializer asks only
  // once.
  std::vector<SystemAnswer> system_answers;
  Writes outputs;
  Writes changelogs;

  // Counts attempts in the order that they ended; 0 while it is under way.
  std::size_t ended_as = 0;
  // The transaction that holds its offsets.
  const broker::Verdict* transaction = nullptr;
  // An index into Application::releases(): the release that numbers its nodes, stores and tasks.
  std::size_t release = 0;

  WriteRules rules;

  // As the brokers have it, whatever the engine was told.
  bool committed() const {
    return transaction != nullptr && *transaction == broker::Verdict::committed;
  }
};

struct InitialState;

// All the work of one application's instances: the evidence for the property checkers.
struct Journal {
  static constexpr broker::WriteTag tags_per_application = broker::WriteTag{1} << 40;

  struct Row {
    Bytes key;
    std::optional<Bytes> value;
  };

  struct Page {
    StoreId store = 0;
    // The key that was asked for, or where the scan began.
    Bytes key;
    std::vector<detail::StoredRow> rows;
    detail::ScanCursor cursor;
  };

  // Of an Effect.
  struct Call {
    std::string name;
    std::string id;
    // False if it failed, or if the service knew its idempotency key.
    bool took_effect = false;
    std::optional<std::string> idempotency_key;
    std::any reply;
    std::exception_ptr error;
  };

  // A record from outside.
  struct Input {
    const broker::Partition* log = nullptr;
    Offset offset = 0;
    // All earlier ones had been dealt with when it came.
    bool after_rest = false;
    // The scheduler's turn. No instance can tell in what order the inputs of one turn came.
    std::uint64_t turn = 0;
  };

  // A committed offset was set back to the start of its partition.
  struct Rewind {
    Offset from = 0;
    std::size_t attempts_ended = 0;
  };

  // A record from a worker that still ran a task which another had opened since.
  struct StaleWrite {
    int instance = 0;
    TaskId task;
    TopicPartition partition;
    Offset offset = 0;
  };

  // Among the world's applications.
  std::size_t application = 0;
  // Comes before its lines in a story.
  std::string label;
  WorkMeter* meter = nullptr;
  // What the work began with; null for nothing.
  std::shared_ptr<const InitialState> initial_state;
  // The attempt with tag t is at t - 1.
  std::deque<Attempt> attempts;
  std::deque<Row> rows;
  std::deque<Page> pages;
  std::deque<Call> calls;
  std::deque<Input> inputs;
  // The latest release.
  std::size_t release = 0;
  // By its node, partition and offset, so that each counts once however many instances read it.
  std::map<std::tuple<NodeId, std::int32_t, Offset>, DropReason> global_drops;
  // The offsets that were gone before an input was first read, or that auto.offset.reset has passed
  // over.
  std::multimap<TopicPartition, OffsetRange> passed_over;
  std::multimap<TopicPartition, Rewind> rewinds;
  std::size_t attempts_ended = 0;
  std::map<TaskId, std::int64_t> latest_epochs;
  std::vector<StaleWrite> stale_writes;
  // What work costs from now on.
  SlowWork slow_work;
  // Each is armed for the next call of an effect that it fits.
  std::vector<faults::Fault> effect_faults;
  // The idempotency keys that outside services know, by effect. No commit takes one back.
  std::set<std::pair<std::string, std::string>> known_keys;
  // If set, it is called in place of each effect's stand-in.
  std::function<std::any(const detail::EffectCall&)> stand_in;
  // The latest stream time that was asked for from outside.
  Timestamp advanced_to = no_timestamp;
  bool any_task_advanced = false;
  // False once a change of partitions has given past work another meaning.
  bool replayable = true;
  bool topics_changed = false;

  // What the run has covered, whether or not it was committed.
  std::map<NodeId, std::int64_t> matches;
  std::int64_t restores = 0;
  std::int64_t restores_interrupted = 0;

  // Who has read the system's clocks or drawn random numbers, in any work.
  std::set<SystemUse> system_uses;
  std::uint64_t system_calls = 0;
  std::optional<VariedAnswers> varied;
  // How many threads have been given random numbers of their own.
  std::uint64_t threads = 0;

  // Null but for a report.
  Follower* follower = nullptr;

  const Row& row_of(const TaskEvent& event) const {
    return rows[static_cast<std::size_t>(event.number)];
  }
  // Applications share topics, so a tag in the log also says whose attempt it is.
  broker::WriteTag tag_in_log(const Attempt& attempt) const {
    return (application * tags_per_application) + attempt.tag;
  }
  // That attempt's tag; 0 if the entry is not from this application's work.
  broker::WriteTag attempt_that_wrote(const broker::LogEntry& entry) const {
    return entry.tag / tags_per_application == application ? entry.tag % tags_per_application : 0;
  }
  void tell_follower(int instance, std::string_view words,
                     faults::Transition transition = {}) const;
  // In the order that they ended, which for one task's committed work is the order that it was done
  // in.
  std::vector<const Attempt*> ended() const;
  std::int64_t committed_drops() const;
  // A sentence for each of system_uses, such as "node 'stamp' reads system_clock".
  std::vector<std::string> system_uses_in_words() const;
  // Whether any results are visible whose offsets were not committed.
  bool may_repeat() const;
};

}  // namespace weir::journal
