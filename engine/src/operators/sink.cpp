#include "operators/advance_marker.hpp"
#include "operators/operator.hpp"
#include "operators/operators.hpp"

namespace weir {
namespace {

class Sink final : public Operator {
 public:
  explicit Sink(const OperatorContext& context)
      : Operator(context),
        topic_(context.layout.topic_of(context.id)),
        partitions_(context.layout.topic(topic_).partitions),
        window_sizes_(context.spec.key->format().window_sizes),
        key_(context.spec.key),
        value_(context.spec.value) {}

 private:
  void process(const Message& message) override {
    const RecordView record{.key = key_.encode(message.key),
                            .value = value_.encode(message.value),
                            .timestamp = message.timestamp,
                            .headers = message.origin->headers};
    context().outbox.send(topic_, partition_of(record.key, *message.origin), record);
  }

  void on_advance(Timestamp time) override {
    if (!context().spec.repartition) return;
    const Record marker = AdvanceMarker{context().task.partition, time}.to_record();
    for (std::int32_t partition = 0; partition < partitions_; ++partition) {
      context().outbox.send(topic_, partition, marker.view());
    }
  }

  std::int32_t partition_of(std::optional<BytesView> key, const Origin& origin) const {
    // Null keys are spread by their input's place, so that a retry puts them where they were.
    if (!key) return static_cast<std::int32_t>((origin.partition + origin.offset) % partitions_);
    // All windows of a key go to one partition.
    if (!context().spec.repartition && !window_sizes_.empty())
      key = detail::split_windowed_key(*key, window_sizes_.back()).first;

    return partition_for(key.value_or(""), partitions_);
  }

  TopicId topic_;
  std::int32_t partitions_;
  const std::vector<Duration>& window_sizes_;
  Coder key_;
  Coder value_;
};

}  // namespace

OperatorFactory sink_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Sink>(context); };
}

}  // namespace weir
