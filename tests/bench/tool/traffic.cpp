#include "bench/tool/traffic.hpp"

#include <chrono>
#include <future>
#include <set>
#include <thread>

#include "bench/raw_client.hpp"
#include "bench/terms.hpp"

namespace weir::bench {
namespace {

using Clock = std::chrono::system_clock;
using Milliseconds = std::chrono::milliseconds;

RawClient make_producer(const std::string& brokers, const std::string& linger_ms) {
  return {RD_KAFKA_PRODUCER,
          {{"bootstrap.servers", brokers},
           {"enable.idempotence", "true"},
           {"partitioner", "murmur2"},
           {"batch.size", "131072"},
           {"linger.ms", linger_ms}}};
}

RawClient make_consumer(const std::string& brokers) {
  return {RD_KAFKA_CONSUMER,
          {{"bootstrap.servers", brokers},
           {"isolation.level", "read_committed"},
           {"enable.partition.eof", "true"},
           {"fetch.queue.backoff.ms", "1"},
           {"fetch.wait.max.ms", "10"}}};
}

void send_paced(const std::string& brokers, const std::string& name, Size size, std::int64_t rate) {
  const RawClient producer = make_producer(brokers, "5");
  const kafka::TopicPtr topic = producer.topic(name);
  // The producer connects meanwhile.
  const auto start = std::chrono::ceil<Milliseconds>(Clock::now()) + std::chrono::seconds(1);
  Generated record;
  for (std::int64_t index = 0; index < size.records; ++index) {
    const auto due = start + Milliseconds(index * 1000 / rate);
    std::this_thread::sleep_until(due);
    event(index, size.keys, record);
    producer.send(topic, RD_KAFKA_PARTITION_UA, record.key, record.value,
                  due.time_since_epoch().count());
  }
  check(rd_kafka_flush(producer.get(), timeout_ms));
}

}  // namespace

void produce(const std::string& brokers, const std::string& topic, Dataset dataset, Size size) {
  const RawClient producer = make_producer(brokers, "50");
  const kafka::TopicPtr handle = producer.topic(topic);
  generate(dataset, size, [&](std::int64_t, const Generated& record) {
    producer.send(handle, RD_KAFKA_PARTITION_UA, record.key, record.value, record.timestamp);
  });
  check(rd_kafka_flush(producer.get(), timeout_ms));
}

void read_results(const std::string& brokers, const std::string& topic, Digest& digest) {
  const RawClient consumer = make_consumer(brokers);
  TopicReader reader(consumer, topic, RD_KAFKA_OFFSET_BEGINNING);
  std::set<std::int32_t> ended;
  while (std::ssize(ended) < partitions) {
    reader.poll([&](const rd_kafka_message_t& message) {
      if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        ended.insert(message.partition);
      } else if (message.payload == nullptr) {
        digest.add_tombstone(key_of(message));
      } else {
        digest.add(key_of(message), value_of(message));
      }
    });
  }
}

std::vector<double> measure_delays(const std::string& brokers, const std::string& input,
                                   const std::string& output, Size size, std::int64_t rate) {
  const RawClient consumer = make_consumer(brokers);
  TopicReader reader(consumer, output, RD_KAFKA_OFFSET_BEGINNING);
  std::future<void> sending =
      std::async(std::launch::async, [&] { send_paced(brokers, input, size, rate); });
  std::vector<double> delays;
  delays.reserve(static_cast<std::size_t>(size.records));
  while (std::ssize(delays) < size.records) {
    reader.poll([&](const rd_kafka_message_t& message) {
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return;
      // A result has the timestamp of its event.
      const Clock::time_point due(Milliseconds(rd_kafka_message_timestamp(&message, nullptr)));
      delays.push_back(std::chrono::duration<double, std::milli>(Clock::now() - due).count());
    });
    if (sending.valid() && sending.wait_for(Milliseconds(0)) == std::future_status::ready)
      sending.get();
  }
  return delays;
}

}  // namespace weir::bench
