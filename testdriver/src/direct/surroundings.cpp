#include "direct/surroundings.hpp"

#include <algorithm>

#include "coordination/topics/internal_topics.hpp"
#include "journal/stand_in.hpp"
#include "shared/actor.hpp"

namespace weir::direct {
namespace {

using EventKind = journal::TaskEvent::Kind;

// The limits that an instance finds on a simulated cluster. No setting that a direct run allows
// changes them, so they are worked out once.
WriteRules rules_for(const Layout& layout, const config::Settings& settings) {
  const auto limits_of = [&](const TopicConfig& config) {
    TopicState state;
    coordination::adopt_limits(state, config, settings);
    return state;
  };
  static const TopicState external =
      limits_of({{"max.message.bytes", std::to_string(default_max_message_bytes)}});
  static const TopicState internal = limits_of(
      coordination::internal_topic_spec(layout, {.role = TopicRole::repartition}, settings,
                                        {.max_message_bytes = external.max_batch_bytes})
          .config);
  auto states = std::make_shared<TopicStates>();
  states->reserve(layout.topics().size());
  for (const TopicLayout& topic : layout.topics()) {
    states->push_back(topic.role == TopicRole::external ? external : internal);
    states->back().partitions = topic.partitions;
  }
  return {.topics = std::move(states), .names_writers = true};
}

// Each thread has random numbers of its own, and an instance makes its worker's last.
journal::Journal& before_worker(journal::Journal& journal) {
  journal.threads += shared::first_worker_actor;
  return journal;
}

[[noreturn]] void throw_no_global_stores() { throw Error("a direct run has no global stores"); }

}  // namespace

Surroundings::Surroundings(const Layout& laid_out, Machine& host)
    : operators::Outbox(rules_for(laid_out, host.settings)),
      layout(laid_out),
      machine(host),
      log(layout),
      system(before_worker(machine.journal), layout.graph(), machine.process, this) {
  system.begin_step(journal::SystemUse::Place::other);
}

void Surroundings::abort() {
  log.end_transaction(TopicLog::State::aborted);
  events_.resize(committed_events_);
}

void Surroundings::send(TopicId topic, std::int32_t partition, const RecordView& record) {
  if (intercept && intercept(topic, record)) return;
  TopicLog::Entry& entry = log.send(topic, partition, record);
  if (entry.timestamp < 0) entry.timestamp = machine.now;
}

std::optional<detail::StoredRow> Surroundings::global_row(StoreId /*store*/, BytesView /*key*/) {
  throw_no_global_stores();
}

std::vector<detail::StoredRow> Surroundings::global_rows(StoreId /*store*/,
                                                         const detail::RowQuery& /*query*/,
                                                         detail::ScanCursor& /*cursor*/) {
  throw_no_global_stores();
}

std::any Surroundings::call(const detail::EffectCall& effect) {
  journal::call_stand_in(machine.journal, system, effect);
  const journal::Journal::Call& answered = machine.journal.calls.back();
  if (answered.error) std::rethrow_exception(answered.error);
  return answered.reply;
}

void Surroundings::record_reached(TaskId task, NodeId node, Timestamp timestamp, bool has_key,
                                  const Origin& origin) {
  // A report names only what has made a record late, and no other node has late records.
  const NodeKind kind = layout.graph().nodes[node].kind;
  if (kind != NodeKind::window_aggregate && kind != NodeKind::join) return;
  const auto topic = std::ranges::find(layout.topics(), origin.topic, &TopicLayout::name);
  const bool known = topic != layout.topics().end();
  events_.push_back(
      {.kind = EventKind::record_reached,
       .has_key = has_key,
       .task = task,
       .subject = node,
       .number = timestamp,
       .origin_topic = known ? static_cast<TopicId>(topic - layout.topics().begin()) : 0,
       .origin_offset = known ? origin.offset : -1});
}

void Surroundings::time_reached(TaskId task, NodeId node, Timestamp time) {
  events_.push_back(
      {.kind = EventKind::time_reached, .task = task, .subject = node, .number = time});
}

void Surroundings::dropped(TaskId task, NodeId node, DropReason reason, Timestamp stream_time) {
  events_.push_back({.kind = EventKind::consumed, .task = task, .number = last_consumed_});
  events_.push_back({.kind = EventKind::dropped,
                     .reason = reason,
                     .task = task,
                     .subject = node,
                     .number = stream_time});
}

}  // namespace weir::direct
