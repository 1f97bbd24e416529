#include "brokers/input_writer.hpp"

#include "coordination/advance_request.hpp"
#include "production/system.hpp"
#include "world/foreign_producer.hpp"

namespace weir::brokers {

void InputWriter::produce(const step::Produce& produce, Timestamp now) {
  admin::Connection& connection = space_.connection();
  Producer& writer = producer(produce.aborted);
  for (const InputRecord& input : produce.records) {
    const RecordView record{input.key, input.value, input.timestamp.value_or(now), input.headers};
    const std::int32_t partition = partition_for(input);
    connection.retry([&] { return writer.send(writer.topic(input.topic), partition, record); });
  }
  connection.retry([&] { return writer.flush(); });
  if (produce.aborted) connection.retry([&] { return writer.abort(); });
}

void InputWriter::advance_stream_time(Timestamp to) {
  production::SystemClock clock;
  coordination::AdvanceRequest request(space_.layout(), space_.log(), clock, to);
  space_.connection().retry([&] {
    while (!request.done() && request.step() == Progress::worked) {
    }
    return request.done() ? Status() : Status::retry("the advance of stream time is unconfirmed");
  });
}

Producer& InputWriter::producer(bool transactional) {
  std::unique_ptr<Producer>& made = transactional ? transactional_ : plain_;
  if (!made) {
    made = space_.log().make_producer({"input", transactional, std::chrono::minutes(1)});
    space_.connection().retry([&] { return made->init(); });
  }
  return *made;
}

// As the simulator's ForeignProducer chooses.
std::int32_t InputWriter::partition_for(const InputRecord& input) {
  if (input.partition) return *input.partition;
  const records::ScenarioTopic& topic = scenario_.topics.at(input.topic);
  if (input.key && (topic.producer == ProducerKind::java || !input.key->empty()))
    return world::partition_by(topic.producer, *input.key, topic.partitions);
  return static_cast<std::int32_t>(null_keys_++ % topic.partitions);
}

}  // namespace weir::brokers
