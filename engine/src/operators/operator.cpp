#include "operators/operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "operators/write_limits.hpp"
#include "state/stores/window_store.hpp"
#include "weir/detail/redaction.hpp"

namespace weir::operators {

namespace {

template <class... Kinds>
bool is_any_of(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

config::OnError handler_for(DropReason reason, const config::ErrorPolicy& policy) {
  if (reason == DropReason::undecodable) return policy.deserialization;
  return reason == DropReason::unwritable ? policy.production : policy.processing;
}

}  // namespace

void Operator::receive(const Message& message) {
  if (context_.observer.follows_records)
    context_.observer.visited(context_.task, context_.id, message.timestamp, *message.origin);
  if (context_.store != nullptr) {
    context_.observer.record_reached(context_.task, context_.id, message.timestamp,
                                     message.key != nullptr, *message.origin);
  }
  try {
    process(message);
  } catch (...) {
    fail_or_skip(*message.origin);
  }
}

void Operator::advance(Timestamp time) {
  context_.observer.time_reached(context_.task, context_.id, time);
  try {
    on_advance(time);
  } catch (...) {
    fail({});
  }
}

void Operator::set_limit(Timestamp limit) const {
  if (std::exchange(context_.shared.time_limits[context_.id], limit) != limit)
    context_.observer.limit_reached(context_.task, context_.id, limit);
}

void Operator::follow_limit(Timestamp limit) {
  set_limit(limit);
  try {
    on_advance(no_timestamp);
  } catch (...) {
    fail({});
  }
}

Holding Operator::holding_upstream() const {
  Holding all;
  std::vector<bool> upstream(context_.id);
  for (const NodeId parent : context_.spec.parents) upstream[parent] = true;
  for (NodeId id = context_.id; id-- > 0;) {
    if (!upstream[id]) continue;
    const Operator& node = *context_.shared.nodes[id];
    const Holding own = node.holding();
    for (const NodeId parent : node.context_.spec.parents)
      upstream[parent] = upstream[parent] || !own.restamps;
    all = {std::min(all.first_held, own.first_held),
           std::min(all.first_possible, own.first_possible),
           std::min(all.last_timestamp, own.last_timestamp)};
  }
  return all;
}

std::unique_ptr<TableView> Operator::make_view() const {
  throw TopologyError(
      fmt::format("node '{}' is looked up in, but gives no table", context_.spec.name));
}

Timestamp Operator::first_window_end_to_come() const {
  Timestamp first = context_.spec.parents.empty() ? 0 : never;
  for (const NodeId parent : context_.spec.parents)
    first = std::min(first, context_.shared.nodes[parent]->first_window_end_to_come());
  return first;
}

void Operator::retain_windows_of(NodeId table) const {
  for (const StoreId store : context_.layout.graph().stores_behind(table)) {
    if (context_.layout.store(store).kind != StoreKind::window) continue;
    static_cast<state::WindowStore*>(context_.shared.stores[store])->retain_for_join([this] {
      return first_window_end_to_come();
    });
  }
}

void Operator::note_lateness(Timestamp stream_time, Timestamp timestamp) const {
  context_.store->metrics().lateness.add(stream_time - timestamp);
}

bool Operator::may_skip() const { return !context_.layout.graph().needs_every_change(context_.id); }

void Operator::fail_or_skip(const Origin& origin, Timestamp stream_time) const {
  const config::ErrorPolicy& policy = context_.layout.errors();
  bool writing = context_.spec.kind == NodeKind::sink;
  CaughtError fault{"unknown", "it threw something that is no std::exception"};
  try {
    throw;
  } catch (const std::exception& error) {
    if (is_any_of<ProcessingError, RetryableError, StorageError, Runaway, std::bad_alloc>(error))
      fail(origin);
    fault = CaughtError::of(error);
    writing = writing || is_any_of<UnwritableRecord>(error);
  } catch (...) {  // NOLINT(bugprone-empty-catch): `mishap` says so already
  }
  if ((writing ? policy.production : policy.processing) == config::OnError::fail || !may_skip())
    fail(origin);
  skip(writing ? DropReason::unwritable : DropReason::processing_failed, origin, fault,
       stream_time);
}

void Operator::skip(DropReason reason, const Origin& origin, const CaughtError& fault,
                    Timestamp stream_time) const {
  context_.metrics.nodes[context_.id].errors.add();
  context_.observer.failed(context_.id, reason, fault.message);
  drop(reason, stream_time);

  const Layout& layout = context_.layout;
  if (handler_for(reason, layout.errors()) != config::OnError::dead_letter) return;
  const Origin* in_hand = context_.shared.input_origin;
  const bool has_input = in_hand != nullptr && !origin.only_released &&
                         in_hand->offset == origin.offset && in_hand->topic == origin.topic;
  const TopicId topic = layout.dead_letter_topic();
  const TopicState& state = context_.outbox.state_of(topic);
  const Record letter =
      dead_letter(has_input ? context_.shared.input : nullptr, origin, context_.spec.name, fault,
                  std::min(state.max_record_bytes, state.max_batch_bytes));
  context_.outbox.send(topic, context_.task.partition % state.partitions, letter.view());
}

void Operator::fail(const Origin& origin) const {
  std::string cause = "it threw something that is no std::exception";
  bool passing = false;
  try {
    throw;
  } catch (const ProcessingError&) {
    throw;  // A node further down has named itself.
  } catch (const StorageError&) {
    throw;  // It is no fault of the record.
  } catch (const RetryableError& error) {
    cause = error.what();
    passing = true;
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` says so already
  }
  cause = detail::without_quoted_input(cause);
  const config::ErrorPolicy& policy = context_.layout.errors();
  if (!passing && !may_skip() &&
      (policy.processing != config::OnError::fail || policy.production != config::OnError::fail))
    cause += " (no handler can skip a change of a table here, as later results would be wrong)";
  context_.metrics.nodes[context_.id].errors.add();
  context_.observer.halted(context_.task, context_.id, origin, cause);
  const std::string place =
      origin.topic.empty()
          ? fmt::format("in task {}, with no record in hand", to_string(context_.task))
          : fmt::format("of topic '{}', partition {}", origin.topic, origin.partition);
  const std::string message = fmt::format(
      "node '{}' failed {}{}: {}", context_.spec.name,
      origin.topic.empty() ? "" : fmt::format("on the record at offset {} ", origin.offset), place,
      cause);
  if (passing) throw PassingFailure(message, context_.task, origin);
  std::throw_with_nested(ProcessingError(message));
}

}  // namespace weir::operators
