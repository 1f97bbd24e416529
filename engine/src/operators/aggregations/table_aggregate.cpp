// Regrouping a table: each update becomes a subtraction and an addition, which cross a repartition.
#include "base/varint.hpp"
#include "operators/operators.hpp"
#include "operators/stored_table.hpp"
#include "topology/codec_wrapper.hpp"
#include "weir/serde.hpp"

namespace weir::operators {
namespace {

// Serialized values, of which at least one is there.
struct Change {
  std::optional<Bytes> added;
  std::optional<Bytes> subtracted;
};

// Kafka Streams' layout: the last byte says which values there are.
enum class Holds : std::uint8_t { subtracted, added, both };

void encode_change(const Change& change, Bytes& out) {
  Holds holds = change.added ? Holds::added : Holds::subtracted;
  if (change.added && change.subtracted) {
    holds = Holds::both;
    put_varint(out, static_cast<std::int32_t>(change.added->size()));
  }
  if (change.added) out += *change.added;
  if (change.subtracted) out += *change.subtracted;
  out += static_cast<char>(holds);
}

Change decode_change(BytesView bytes) {
  if (bytes.empty() || static_cast<Holds>(bytes.back()) > Holds::both)
    throw SerdeError("it is not a change of a table's row");
  const auto holds = static_cast<Holds>(bytes.back());
  BinaryReader reader(bytes.substr(0, bytes.size() - 1));
  if (holds == Holds::added) return {.added = Bytes(reader.rest())};
  if (holds == Holds::subtracted) return {.subtracted = Bytes(reader.rest())};
  return {Bytes(reader.take(static_cast<std::size_t>(get_varint(reader)))), Bytes(reader.rest())};
}

class TableGrouping final : public Operator, private detail::Emit {
 public:
  TableGrouping(const OperatorContext& context, const detail::Transform& selector,
                detail::CodecPtr key, detail::CodecPtr value)
      : Operator(context),
        selector_(selector),
        key_(bound_to(sink_topic(), detail::Part::key, std::move(key))),
        value_(bound_to(sink_topic(), detail::Part::value, std::move(value))) {}

 private:
  struct Selected {
    Bytes key;
    Bytes value;
  };

  std::string sink_topic() const {
    const std::vector<NodeId>& sinks = context().spec.children;
    return sinks.empty() ? "" : context().task.layout.topic_name_of(sinks.front());
  }

  void process(const Message& message) override {
    if (message.outdated) return;
    std::optional<Selected> added = select(message.key, message.value);
    std::optional<Selected> subtracted = select(message.key, message.old_value);
    // Within one group both go together, so that its result never shows the row as missing.
    if (added && subtracted && added->key == subtracted->key) {
      send(added->key, {std::move(added->value), std::move(subtracted->value)}, message);
      return;
    }
    if (subtracted) send(subtracted->key, {.subtracted = std::move(subtracted->value)}, message);
    if (added) send(added->key, {.added = std::move(added->value)}, message);
  }

  std::optional<Selected> select(const void* key, const void* value) {
    if (value != nullptr) selector_(key, value, *this);
    return std::exchange(selected_, std::nullopt);
  }

  void operator()(const void* key, const void* value) override {
    if (key == nullptr || value == nullptr) return;
    selected_ = {Bytes(key_.encode(key).value_or("")), Bytes(value_.encode(value).value_or(""))};
  }

  void send(BytesView key, const Change& change, const Message& cause) {
    forward(cause.with(key_.decode(key), &change));
  }

  const detail::Transform& selector_;
  Coder key_;
  Coder value_;
  std::optional<Selected> selected_;
};

class TableAggregation final : public StoredTable {
 public:
  TableAggregation(const OperatorContext& context, const detail::Compute& adder,
                   const detail::Compute& subtractor, detail::CodecPtr value)
      : StoredTable(context),
        adder_(adder),
        subtractor_(subtractor),
        operand_(bound_to(context.task.layout.topic_name_of(context.spec.parents.front()),
                          detail::Part::value, std::move(value))) {}

 private:
  void process(const Message& message) override {
    const std::optional<BytesView> key = encode_key(message);
    if (!key || message.value == nullptr) {
      drop(key ? DropReason::null_value : DropReason::null_key);
      return;
    }
    const auto& change = *static_cast<const Change*>(message.value);
    fold(*key, message, [&](detail::Slot& row) {
      if (change.subtracted && row.get() != nullptr)
        subtractor_(message.key, operand_.decode(change.subtracted), row);
      if (change.added) adder_(message.key, operand_.decode(change.added), row);
      if (!context().spec.on_fold) return;
      context().spec.on_fold({.task = context().task.id,
                              .row_key = *key,
                              .added = change.added,
                              .subtracted = change.subtracted,
                              .result = row.get()});
    });
  }

  const detail::Compute& adder_;
  const detail::Compute& subtractor_;
  Coder operand_;
};

}  // namespace

detail::CodecPtr change_codec() {
  return detail::codec_of(Serde<Change>(encode_change, decode_change));
}

OperatorFactory table_grouping_operator(detail::Transform selector, detail::CodecPtr key,
                                        detail::CodecPtr value) {
  return factory_of<TableGrouping>(std::move(selector), std::move(key), std::move(value));
}

OperatorFactory table_aggregate_operator(detail::Compute adder, detail::Compute subtractor,
                                         detail::CodecPtr value) {
  return factory_of<TableAggregation>(std::move(adder), std::move(subtractor), std::move(value));
}

}  // namespace weir::operators
