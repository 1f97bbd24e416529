// A stream-stream join. Each side has a node that stores its records, and one that looks for their
// partners in the other side's store; a last node merges the results.
#include <algorithm>

#include "base/binary.hpp"
#include "base/time.hpp"
#include "operators/operator.hpp"
#include "operators/operators.hpp"
#include "operators/stream_time.hpp"
#include "state/stores/unmatched_store.hpp"
#include "state/stores/window_store.hpp"

namespace weir::operators {
namespace {

// For a time that is not negative, and a duration of either sign. Stops at `never`.
Timestamp shifted(Timestamp time, Duration by) {
  return by.count() < 0 ? time + by.count() : after(time, by);
}

class JoinWindow final : public Operator {
 public:
  explicit JoinWindow(const OperatorContext& context)
      : Operator(context),
        store_(static_cast<state::WindowStore&>(*context.store)),
        sequence_(context.task.committed.value("sequence:" + store_.spec().name)),
        key_(store_.spec().key),
        value_(store_.spec().value) {}

 private:
  // Forwarded first, so that in a join of a stream with itself a pair is found once.
  void process(const Message& message) override {
    forward(message);
    const std::optional<BytesView> key = key_.encode(message.key);
    if (!key) return;
    // The sequence number tells records with one key and timestamp apart, so it is committed and
    // never starts over.
    sequence_ = (std::max<std::int64_t>(sequence_, 0) + 1) & 0x7fffffff;
    note_lateness(store_.time(), message.timestamp);
    Bytes row_key(*key);
    put_int(row_key, message.timestamp);
    put_int(row_key, static_cast<std::int32_t>(sequence_));
    store_.put(row_key, value_.encode(message.value), message.timestamp, *message.origin);
    if (message.value != nullptr && is_too_old_to_keep(message.timestamp))
      drop(DropReason::window_closed, store_.time());
  }

  // No expired record finds a later partner, but Kafka Streams counts a drop only once the record's
  // whole segment has expired.
  bool is_too_old_to_keep(Timestamp time) const {
    constexpr std::int64_t shortest_segment = 60'000;
    const std::int64_t retention = store_.spec().time_windows().retention().count();
    const std::int64_t segment = std::max(retention / 2, shortest_segment);
    return time / segment < (store_.time() - retention) / segment;
  }

  state::WindowStore& store_;
  std::int64_t& sequence_;
  Coder key_;
  Coder value_;
};

// What the nodes that send results have in common.
class JoinResults : public Operator {
 protected:
  JoinResults(const OperatorContext& context, const StreamJoin& join)
      : Operator(context),
        join_(join),
        time_(context, context.task.layout.store(join.left).name),
        waiting_key_(context.task.layout.store(join.left).key),
        left_(context.task.layout.store(join.left).value),
        right_(context.task.layout.store(join.right).value),
        result_(join.make_slot()) {}

  const StreamJoin& join() const { return join_; }
  StreamTime& time() { return time_; }
  const void* decode(bool left, BytesView value, const Origin& origin) {
    return or_fail(origin, [&] { return (left ? left_ : right_).decode(value); });
  }

  // `own` is the value of the side that `left` names.
  void send(bool left, const Message& own, const void* other) {
    try {
      join_.joiner(own.key, left ? own.value : other, left ? other : own.value, *result_);
    } catch (...) {
      // Only this result is lost, and not the record's other pairs.
      fail_or_skip(*own.origin);
      return;
    }
    forward(own.with(own.key, result_->get()));
  }

  // A record of that side with a timestamp below this can get no partner that is not late.
  Timestamp first_waiting(bool left) const {
    const Duration reach = left ? join_.windows.after : join_.windows.before;
    return shifted(time_.now(), -saturating_sum(reach, join_.windows.grace));
  }

  void send_overdue(state::UnmatchedStore& unmatched, const Origin& cause) {
    while (const auto due =
               unmatched.take_before(first_waiting(true), first_waiting(false), time_.now())) {
      for (const state::UnmatchedStore::Item& item : due->items) {
        Origin origin = cause;
        origin.headers = item.headers;
        origin.only_released = true;
        send(due->place.left,
             {.key = or_fail(origin, [&] { return waiting_key_.decode(due->place.key); }),
              .value = decode(due->place.left, item.value, origin),
              .timestamp = due->place.timestamp,
              .origin = &origin},
             nullptr);
      }
    }
  }

 private:
  const StreamJoin& join_;
  // The stream time that both sides share.
  StreamTime time_;
  Coder waiting_key_;
  Coder left_;
  Coder right_;
  std::unique_ptr<detail::Slot> result_;
};

class JoinSide final : public JoinResults {
 public:
  JoinSide(const OperatorContext& context, const StreamJoin& shared, bool left)
      : JoinResults(context, shared),
        left_(left),
        others_(static_cast<state::WindowStore&>(*store_of(context.spec.looks_up.front()))),
        key_(others_.spec().key),
        value_(context.task.layout.store(left ? shared.left : shared.right).value) {
    // The left side's node has the store that both share.
    if (shared.left_alone)
      unmatched_ = static_cast<state::UnmatchedStore*>(
          left ? context.store : store_of(context.spec.looks_up.back()));
  }

 private:
  void process(const Message& message) override {
    const bool alone = left_ ? join().left_alone : join().right_alone;
    time().note_record(message.timestamp);
    if (unmatched_ != nullptr) send_overdue(*unmatched_, *message.origin);
    const std::optional<BytesView> key = key_.encode(message.key);
    if (!key && message.value != nullptr && alone) {
      send(left_, message, nullptr);
      return;
    }
    if (!key || message.value == nullptr) {
      drop(key ? DropReason::null_value : DropReason::null_key);
      return;
    }

    const JoinWindows& windows = join().windows;
    const std::vector<Record> partners =
        others_.fetch(*key, shifted(message.timestamp, -(left_ ? windows.before : windows.after)),
                      shifted(message.timestamp, left_ ? windows.after : windows.before));
    for (const Record& partner : partners) {
      note_match();
      if (unmatched_ != nullptr)
        unmatched_->remove({partner.timestamp, !left_, Bytes(*key)}, message.timestamp);
      Message pair = message;
      pair.timestamp = std::max(message.timestamp, partner.timestamp);
      send(left_, pair, decode(!left_, partner.view().value.value_or(""), *message.origin));
    }
    if (!partners.empty() || !alone) return;
    if (message.timestamp < first_waiting(left_)) {
      send(left_, message, nullptr);
    } else {
      const std::span<const Header> headers = message.origin->headers;
      unmatched_->add(
          {message.timestamp, left_, Bytes(*key)},
          {Bytes(value_.encode(message.value).value_or("")), {headers.begin(), headers.end()}},
          message.timestamp);
    }
  }

  bool left_;
  state::WindowStore& others_;
  state::UnmatchedStore* unmatched_ = nullptr;
  Coder key_;
  Coder value_;
};

// An advance takes effect here, where both sides have had it: until then a partner may be on its
// way.
class JoinMerge final : public JoinResults {
 public:
  JoinMerge(const OperatorContext& context, const StreamJoin& shared)
      : JoinResults(context, shared) {}

 private:
  void process(const Message& message) override { forward(message); }

  void on_advance(Timestamp to) override {
    time().advance(to);
    if (join().left_alone) send_overdue(unmatched(), {});
  }

  Holding holding() const override {
    return {join().left_alone ? unmatched().first_timestamp() : never};
  }

  state::UnmatchedStore& unmatched() const {
    return static_cast<state::UnmatchedStore&>(*store_of(context().spec.parents.front()));
  }
};

}  // namespace

OperatorFactory join_window_operator() { return factory_of<JoinWindow>(); }

OperatorFactory stream_join_operator(StreamJoin join, bool left) {
  return factory_of<JoinSide>(std::move(join), left);
}

OperatorFactory stream_join_merge_operator(StreamJoin join) {
  return factory_of<JoinMerge>(std::move(join));
}

}  // namespace weir::operators
