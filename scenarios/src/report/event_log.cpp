#include "report/event_log.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"

namespace weir::report {

using Kind = EventLog::Event::Kind;

std::string_view name_of(Fate fate) {
  constexpr auto names =
      std::to_array<std::string_view>({"committed", "rolled_back", "uncommitted"});
  return names.at(static_cast<std::size_t>(fate));
}

Fate fate_of(const journal::Attempt& attempt) {
  if (attempt.committed()) return Fate::committed;
  const bool open = attempt.transaction != nullptr && *attempt.transaction == broker::Verdict::open;
  return open || attempt.ended_as == 0 ? Fate::uncommitted : Fate::rolled_back;
}

std::int64_t fingerprint(const RecordView& record) {
  StableHash hash;
  for (const std::optional<BytesView>& part : {record.key, record.value}) {
    hash.add(part ? part->size() + 1 : 0);
    hash.add(part.value_or(""));
  }
  hash.add(static_cast<std::uint64_t>(record.timestamp));
  return static_cast<std::int64_t>(hash.value());
}

std::uint32_t EventLog::arrival_of(std::size_t input) const {
  return input < arrivals_.size() ? arrivals_[input] : moments;
}

Timestamp EventLog::time_at(std::uint32_t moment) const {
  const auto next = std::ranges::upper_bound(clock, moment, {}, [](auto at) { return at.first; });
  return next == clock.begin() ? 0 : std::prev(next)->second;
}

void EventLog::attached(const topologies::Application& application) {
  application_ = &application;
  waits.attach(application);
  notify();
}

void EventLog::step_began(std::size_t /*index*/) {
  steps.push_back(tick());
  notify();
}

void EventLog::on_fault(int instance, std::string_view words, faults::Transition transition) {
  waits.note_incident(instance, transition);
  incidents.push_back({tick(), instance, transition, std::string(words)});
  notify();
}

void EventLog::task_moved(int instance, TaskId task, TaskPhase phase) {
  waits.note_move(instance, task, phase);
  moves.push_back({tick(), instance, task, phase});
  notify();
}

void EventLog::held_back(int instance, TaskId task, std::optional<TaskId> by) {
  waits.note_held_back(instance, task, by, moments);
  notify();
}

void EventLog::happened(const journal::Attempt& attempt) {
  using enum journal::TaskEvent::Kind;
  attempt_ = &attempt;
  const journal::TaskEvent::Kind kind = attempt.events.back().kind;
  if (attempts.size() < attempt.tag) attempts.resize(attempt.tag);
  if (kind == consumed || kind == advance_requested || kind == limit_set || kind == alarm_fired) {
    tick();
    if (Span& span = attempts[attempt.tag - 1]; span.from == 0) span.from = moments;
  }
  add({.offset = std::ssize(application_->journal().inputs)});
}

void EventLog::ended(const journal::Attempt& attempt) {
  if (attempt.tag <= attempts.size() && attempts[attempt.tag - 1].from > 0)
    attempts[attempt.tag - 1].to = tick();
  notify();
}

void EventLog::visited(NodeId node, Timestamp timestamp, const Origin& origin) {
  const std::vector<TopicLayout>& topics = application_->layout().topics();
  const auto topic = std::ranges::find(topics, origin.topic, &TopicLayout::name);
  add({.kind = Kind::visited,
       .node = node,
       .number = timestamp,
       .place = topic == topics.end() ? -1 : static_cast<std::int32_t>(topic - topics.begin()),
       .offset = origin.offset});
}

void EventLog::written(NodeId sink, std::int32_t partition, const RecordView& record) {
  add({.kind = Kind::written, .node = sink, .number = fingerprint(record), .place = partition});
}

void EventLog::matched(NodeId node) { add({.kind = Kind::matched, .node = node}); }

void EventLog::failed(std::string_view cause) {
  causes.emplace_back(cause);
  // A global store's failure comes before any task's work, or between two pieces of it.
  if (attempt_ != nullptr) add({.kind = Kind::failed, .number = std::ssize(causes) - 1});
}

void EventLog::halted(int instance, TaskId task, NodeId node, const Origin& origin,
                      std::string_view cause) {
  const TopicPartition partition{std::string(origin.topic), origin.partition};
  halts[{partition, origin.offset}] = {instance, task, node, std::string(cause)};
  notify();
}

std::uint32_t EventLog::tick() {
  arrivals_.resize(application_->journal().inputs.size(), moments);
  ++moments;
  waits.refresh(moments);
  if (clock.empty() || clock.back().second != application_->world().now())
    clock.emplace_back(moments, application_->world().now());
  return moments;
}

void EventLog::add(Event event) {
  event.attempt = attempt_;
  event.event = static_cast<std::uint32_t>(attempt_->events.size() - 1);
  event.moment = moments;
  events.push_back(event);
  notify();
}

void EventLog::notify() const {
  if (on_event) on_event();
}

}  // namespace weir::report
