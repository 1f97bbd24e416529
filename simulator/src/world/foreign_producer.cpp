#include "world/foreign_producer.hpp"

#include "base/crc32.hpp"
#include "weir/serde.hpp"

namespace weir::world {

std::int32_t partition_by(ProducerKind producer, BytesView key, std::int32_t partitions) {
  return producer == ProducerKind::java ? partition_for(key, partitions)
                                        : crc32_partition(key, partitions);
}

std::int32_t default_partition(ProducerKind producer, std::optional<BytesView> key,
                               std::int32_t partitions, std::int64_t& null_keys) {
  // librdkafka takes an empty key for none.
  const bool keyed = key && (producer == ProducerKind::java || !key->empty());
  return keyed ? partition_by(producer, *key, partitions)
               : static_cast<std::int32_t>(null_keys++ % partitions);
}

broker::Partition& ForeignProducer::append(const InputRecord& input,
                                           const broker::Verdict* transaction) {
  broker::Topic* topic = brokers_.topics.find(input.topic);
  if (topic == nullptr)
    throw InvalidStep(fmt::format(brokers_.topics.latest(input.topic) != nullptr
                                      ? fmt::runtime("topic '{}' has been deleted")
                                      : fmt::runtime("the simulated cluster has no topic '{}'"),
                                  input.topic));
  const std::int32_t count = count_of(*topic);
  const ProducerKind kind =
      kinds_.contains(input.topic) ? kinds_.at(input.topic) : ProducerKind::java;
  const std::int32_t partition =
      input.partition ? *input.partition : default_partition(kind, input.key, count, null_keys_);
  if (partition < 0 || partition >= count) {
    throw InvalidStep(fmt::format("topic '{}' has no partition {}", input.topic, partition));
  }
  Record record{input.key, input.value, input.timestamp.value_or(brokers_.scheduler.now()),
                input.headers};

  const RecordView view = record.view();
  brokers_.scheduler.trace().mix(partition, view.key.value_or("null"), view.value.value_or("null"),
                                 view.timestamp);
  bytes_ += 1 + std::ssize(view.key.value_or("")) + std::ssize(view.value.value_or(""));
  broker::Partition& log = topic->partitions[static_cast<std::size_t>(partition)];
  log.append(std::move(record), transaction, 0, topic->append_time(brokers_.scheduler.now()));
  return log;
}

}  // namespace weir::world
