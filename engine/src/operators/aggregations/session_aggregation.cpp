#include <algorithm>

#include "base/time.hpp"
#include "operators/aggregations/window_aggregation.hpp"

namespace weir::operators {
namespace {

class SessionAggregation final : public WindowAggregation {
 public:
  SessionAggregation(const OperatorContext& context, const WindowFunctions& functions)
      : WindowAggregation(context, functions),
        merged_value_(store().spec().value),
        result_(store().spec().value) {}

 private:
  void aggregate(BytesView key, const Message& message) override {
    const Timestamp time = message.timestamp;
    const Duration gap = windows().size();
    const std::vector<Record> near = store().fetch(
        key, std::max(time - gap.count(), first_retained_end()), never,
        [&](BytesView row_key) { return bounds_of(row_key).start <= after(time, gap); });

    const Window alone{time, time};
    Window merged = alone;
    for (const Record& session : near) {
      const Window bounds = bounds_of(key_of(session));
      merged = {std::min(merged.start, bounds.start), std::max(merged.end, bounds.end)};
    }
    if (drop_if_closed(merged)) return;

    // As in Kafka Streams, a session's results carry no headers, and it is deleted even if its
    // bounds stay.
    Origin origin = *message.origin;
    origin.headers = {};
    const Message cause{.timestamp = time, .origin = &origin};
    // Worked out before the old sessions go, so that a record that fails and is skipped loses none.
    result_.slot().clear();
    for (const Record& session : near) {
      if (!store().is_private(key_of(session)))
        functions().merger(message.key, merged_value_.decode(session.value), result_.slot());
    }
    functions().aggregator(message.key, message.value, result_.slot());
    const std::optional<BytesView> result = result_.encode(result_.slot().get());
    store().require_loggable({key, result, time}, 2 * sizeof(Timestamp));

    for (const Record& session : near) {
      if (store().is_private(key_of(session))) {
        store().put(key_of(session), std::nullopt, time, origin);
      } else if (merged != alone) {
        delete_row(key_of(session), cause);
      }
    }
    const Bytes row_key(open_row(key, merged));
    if (context().spec.on_fold) tell_fold(row_key, near, message);
    fold_seeded(row_key, cause, std::nullopt, [&](detail::Slot& row) {
      if (result) store().spec().value->decode(*result, row, {});
    });
    // A session whose aggregate is null has no row, but later records still extend it.
    if (!result) store().put(store().toggle_private(row_key), "", time, origin);
  }

  void tell_fold(BytesView row_key, const std::vector<Record>& near, const Message& message) {
    Fold done{.task = context().task.id,
              .row_key = row_key,
              .value = message.value,
              .timestamp = message.timestamp,
              .result = result_.slot().get()};
    for (const Record& session : near) {
      if (!store().is_private(key_of(session))) done.merged.push_back(key_of(session));
    }
    const NodeSpec& parent = context().task.layout.graph().nodes[context().spec.parents.front()];
    if (parent.kind == NodeKind::cogroup_input) {
      const auto& contribution = *static_cast<const Contribution*>(message.value);
      done.input = contribution.input;
      done.value = contribution.value;
    }
    context().spec.on_fold(done);
  }

  // The store can keep a session longer for a join, but no record is added to it.
  Timestamp first_retained_end() const {
    const Duration kept = windows().expires_after();
    return kept.count() == never ? 0 : stream_time() - kept.count() + 1;
  }

  Timestamp store_time_at(Timestamp time) const override { return time; }
  static BytesView key_of(const Record& session) { return session.view().key.value_or(""); }
  Window bounds_of(BytesView row_key) const {
    const Window window = window_of(row_key);
    return {window.start, window.end < 0 ? ~window.end : window.end};
  }

  Coder merged_value_;
  Coder result_;
};

}  // namespace

OperatorFactory session_aggregate_operator(WindowFunctions functions) {
  return factory_of<SessionAggregation>(std::move(functions));
}

}  // namespace weir::operators
