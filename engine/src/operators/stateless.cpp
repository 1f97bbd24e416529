#include "operators/operator.hpp"
#include "operators/operators.hpp"

namespace weir::operators {
namespace {

// Every stream verb that turns one record into any number of records.
class StreamTransform final : public Operator, private detail::Emit {
 public:
  StreamTransform(const OperatorContext& context, const detail::Transform& transform)
      : Operator(context), transform_(transform) {}

 private:
  void process(const Message& message) override {
    current_ = &message;
    transform_(message.key, message.value, *this);
  }

  void operator()(const void* key, const void* value) override {
    forward(current_->with(key, value));
  }

  const detail::Transform& transform_;
  const Message* current_ = nullptr;
};

// Anything but a left join would drop a null key behind the repartition, so it need not make the
// trip.
class RepartitionFilter final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& message) override {
    if (message.key == nullptr && !context().spec.keeps_null_keys) {
      drop(DropReason::null_key_at_repartition);
    } else {
      forward(message);
    }
  }
};

// Forwards each record as a stream's record, which has no old value.
class Pass final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& update) override { forward(update.with(update.key, update.value)); }
};

// Stamps each result with its window's last millisecond. The next aggregation finds the window
// again as the first that contains this timestamp.
class GroupByWindow final : public Operator {
 public:
  GroupByWindow(const OperatorContext& context, const detail::WindowGrouping& grouping,
                const WindowSpec& windows)
      : Operator(context), grouping_(grouping), windows_(windows), key_(grouping.make_slot()) {}

 private:
  void process(const Message& result) override {
    // A filter makes a delete of a result that it rejects.
    if (result.value == nullptr) return;
    const Window window = grouping_.window_of(result.key);
    if (ends_with_previous(window)) {
      drop(DropReason::window_closed, never);
      return;
    }
    grouping_.selector(result.key, result.value, *key_);
    forward({.key = key_->get(),
             .value = result.value,
             .timestamp = window.end - 1,
             .origin = result.origin});
  }

  Holding holding() const override {
    const Timestamp first = std::max<Timestamp>(first_window_end_to_come() - 1, 0);
    return {.first_held = holding_upstream().first_held == never ? never : first,
            .first_possible = first < never - 1 ? first : never,  // No window ends later.
            .restamps = true};
  }

  // Ends stop at the largest timestamp. Such a result would be counted in the wrong window.
  bool ends_with_previous(Window window) const {
    const Timestamp previous = window.start - windows_.advance().count();
    return previous >= 0 && detail::window_at(previous, windows_.size()).end == window.end;
  }

  const detail::WindowGrouping& grouping_;
  const WindowSpec& windows_;
  std::unique_ptr<detail::Slot> key_;
};

class Split final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& message) override {
    const std::vector<NodeId>& branches = context().spec.children;
    for (std::size_t branch = 0; branch < branches.size(); ++branch) {
      const detail::Predicate& accepts =
          context().task.layout.graph().nodes[branches[branch]].accepts;
      if (accepts && !accepts(message.key, message.value)) continue;
      forward_to(branch, message);
      return;
    }
  }
};

}  // namespace

OperatorFactory repartition_filter_operator() { return factory_of<RepartitionFilter>(); }
OperatorFactory pass_operator() { return factory_of<Pass>(); }
OperatorFactory split_operator() { return factory_of<Split>(); }

OperatorFactory transform_operator(detail::Transform transform) {
  return factory_of<StreamTransform>(std::move(transform));
}

OperatorFactory window_grouping_operator(detail::WindowGrouping grouping,
                                         const WindowSpec& windows) {
  return factory_of<GroupByWindow>(std::move(grouping), windows);
}

}  // namespace weir::operators
