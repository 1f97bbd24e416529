#include <algorithm>

#include "operators/window_aggregation.hpp"
#include "support/time.hpp"

namespace weir {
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
    std::vector<Record> near =
        store().fetch(key, std::max(time - gap.count(), first_retained_end()), never);
    std::erase_if(
        near, [&](const Record& session) { return window_in(session).start > after(time, gap); });

    const Window alone{time, time};
    Window merged = alone;
    for (const Record& session : near)
      merged = {std::min(merged.start, window_in(session).start),
                std::max(merged.end, window_in(session).end)};
    if (is_closed(merged)) {
      miss_window();
      return;
    }

    // As in Kafka Streams, a session's results carry no headers, and it is deleted even if its
    // bounds stay.
    Origin origin = *message.origin;
    origin.headers = {};
    const Message cause{.timestamp = time, .origin = &origin};
    const auto combine = [&](detail::Slot& row) {
      for (const Record& session : near)
        functions().merger(message.key, merged_value_.decode(session.value), row);
      functions().aggregator(message.key, message.value, row);
    };
    if (merged == alone) {
      fold_afresh(open_row(key, merged), cause, std::nullopt, combine);
      return;
    }
    // Worked out before the old sessions go, so that a record that fails and is skipped loses none.
    result_.slot().clear();
    combine(result_.slot());
    const std::optional<BytesView> result = result_.encode(result_.slot().get());
    for (const Record& session : near) replace(session.view().key.value_or(""), cause);
    fold_afresh(open_row(key, merged), cause, std::nullopt, [&](detail::Slot& row) {
      if (result) store().spec().value->decode(*result, row, {});
    });
  }

  // The store can keep a session past its retention to send its result, but no record joins it.
  Timestamp first_retained_end() {
    return std::max<Timestamp>(store().time(), 0) - windows().retention().count() + 1;
  }

  Timestamp store_time_at(Timestamp time) const override { return time; }
  Window window_in(const Record& session) const {
    return window_of(session.view().key.value_or(""));
  }

  Coder merged_value_;
  Coder result_;
};

}  // namespace

std::unique_ptr<Operator> make_session_aggregation(const OperatorContext& context,
                                                   const WindowFunctions& functions) {
  return std::make_unique<SessionAggregation>(context, functions);
}

}  // namespace weir
