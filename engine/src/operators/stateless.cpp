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

// The aggregation behind the repartition would drop a null key, so it need not make the trip.
class RepartitionFilter final : public Operator {
 public:
  using Operator::Operator;

 private:
  void process(const Message& message) override {
    if (message.key == nullptr) {
      drop(DropReason::null_key_at_repartition);
    } else {
      forward(message);
    }
  }
};

class TableFilter final : public Operator {
 public:
  TableFilter(const OperatorContext& context, const detail::Predicate& predicate)
      : Operator(context), predicate_(predicate) {}

 private:
  void process(const Message& message) override {
    const bool with_old = context().spec.sends_old_values;
    Message filtered = message;
    filtered.value = kept(message.key, message.value);
    filtered.old_value = with_old ? kept(message.key, message.old_value) : nullptr;
    // Only the old value can show that a delete is no news.
    if (with_old && filtered.value == nullptr && filtered.old_value == nullptr) return;
    forward(filtered);
  }

  const void* kept(const void* key, const void* value) const {
    return value != nullptr && predicate_(key, value) ? value : nullptr;
  }

  const detail::Predicate& predicate_;
};

class TableMap final : public Operator {
 public:
  TableMap(const OperatorContext& context, const detail::Compute& mapper,
           detail::MakeSlot make_slot)
      : Operator(context), mapper_(mapper), value_(make_slot()), old_value_(make_slot()) {}

 private:
  void process(const Message& message) override {
    Message mapped = message;
    mapped.value = map(message.key, message.value, *value_);
    mapped.old_value = context().spec.sends_old_values
                           ? map(message.key, message.old_value, *old_value_)
                           : nullptr;
    forward(mapped);
  }

  const void* map(const void* key, const void* value, detail::Slot& into) const {
    if (value == nullptr) return nullptr;
    mapper_(key, value, into);
    return into.get();
  }

  const detail::Compute& mapper_;
  std::unique_ptr<detail::Slot> value_;
  std::unique_ptr<detail::Slot> old_value_;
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

OperatorFactory table_filter_operator(detail::Predicate predicate) {
  return [predicate = std::move(predicate)](const OperatorContext& context) {
    return std::make_unique<TableFilter>(context, predicate);
  };
}

OperatorFactory table_map_operator(detail::Compute mapper, detail::MakeSlot make_slot) {
  return [mapper = std::move(mapper), make_slot](const OperatorContext& context) {
    return std::make_unique<TableMap>(context, mapper, make_slot);
  };
}

}  // namespace weir
