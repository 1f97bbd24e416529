#include "operators/operator.hpp"
#include "operators/operators.hpp"

namespace weir {
namespace {

// Each operator here refers to the function in its factory, which lives as long as the graph.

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
    forward(
        {.key = key, .value = value, .timestamp = current_->timestamp, .origin = current_->origin});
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

class Pass final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& message) override { forward(message); }
};

class ToStream final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& update) override {
    forward({.key = update.key,
             .value = update.value,
             .timestamp = update.timestamp,
             .origin = update.origin});
  }
};

class Split final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& message) override {
    const std::vector<NodeId>& branches = context().spec.children;
    for (std::size_t branch = 0; branch < branches.size(); ++branch) {
      const detail::Predicate& accepts = context().layout.graph().nodes[branches[branch]].accepts;
      if (accepts && !accepts(message.key, message.value)) continue;
      forward_to(branch, message);
      return;
    }
  }
};

}  // namespace

OperatorFactory transform_operator(detail::Transform transform) {
  return [transform = std::move(transform)](const OperatorContext& context) {
    return std::make_unique<StreamTransform>(context, transform);
  };
}

OperatorFactory repartition_filter_operator() {
  return
      [](const OperatorContext& context) { return std::make_unique<RepartitionFilter>(context); };
}

OperatorFactory pass_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Pass>(context); };
}

OperatorFactory to_stream_operator() {
  return [](const OperatorContext& context) { return std::make_unique<ToStream>(context); };
}

OperatorFactory split_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Split>(context); };
}

}  // namespace weir
