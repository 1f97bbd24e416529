// The stateless workload on bare librdkafka, with Weir's client settings: what the client alone
// costs. It reads the same records and writes the same results, in transactions.
#include <atomic>
#include <chrono>

#include "adapters/kafka/rdkafka/config.hpp"
#include "bench/application/job.hpp"
#include "bench/raw_client.hpp"
#include "bench/terms.hpp"

namespace weir::bench {
namespace {

using Clock = std::chrono::steady_clock;

class CopyLoop {
 public:
  CopyLoop(const Job& job, const kafka::KafkaSettings& settings)
      : group_(job.at("application.id")),
        commit_interval_(std::stoi(job.at("commit.interval.ms"))),
        calls_(job),
        consumer_(RD_KAFKA_CONSUMER, kafka::consumer_config(settings, group_).properties),
        producer_(
            RD_KAFKA_PRODUCER,
            kafka::producer_config(settings, {.name = group_, .transactional = true}).properties),
        input_(consumer_, job.at("bench.input"), RD_KAFKA_OFFSET_BEGINNING),
        output_(producer_.topic(job.at("bench.output"))),
        offsets_(rd_kafka_topic_partition_list_new(partitions)) {
    rd_kafka_topic_partition_list_add_range(offsets_.get(), job.at("bench.input").c_str(), 0,
                                            partitions - 1);
  }

  void run(const std::atomic<bool>& stopping) {
    check(rd_kafka_init_transactions(producer_.get(), timeout_ms));
    announce("running");
    while (!stopping) {
      const auto due = Clock::now() + commit_interval_;
      while (Clock::now() < due) input_.poll([&](const rd_kafka_message_t& in) { copy(in); });
      if (in_transaction_) commit();
    }
  }

 private:
  void copy(const rd_kafka_message_t& message) {
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (!std::exchange(in_transaction_, true)) check(rd_kafka_begin_transaction(producer_.get()));
    offsets_->elems[message.partition].offset = message.offset + 1;
    calls_.count();
    if (!passes_filter(value_of(message))) return;
    value_ = value_of(message);
    to_upper_case(value_);
    producer_.send(output_, message.partition, key_of(message), value_,
                   rd_kafka_message_timestamp(&message, nullptr));
  }

  void commit() {
    const kafka::GroupTokenPtr group(rd_kafka_consumer_group_metadata_new(group_.c_str()));
    check(rd_kafka_send_offsets_to_transaction(producer_.get(), offsets_.get(), group.get(),
                                               timeout_ms));
    check(rd_kafka_commit_transaction(producer_.get(), -1));
    in_transaction_ = false;
  }

  std::string group_;
  std::chrono::milliseconds commit_interval_;
  Countdown calls_;
  RawClient consumer_;
  RawClient producer_;
  TopicReader input_;
  kafka::TopicPtr output_;
  kafka::PartitionListPtr offsets_;
  std::string value_;
  bool in_transaction_ = false;
};

}  // namespace
}  // namespace weir::bench

int main() {
  using namespace weir::bench;
  const Job job = read_job();
  CopyLoop loop(job, {.common = {{"bootstrap.servers", job.at("bootstrap.servers")}},
                      .consumer = {{"check.crcs", job.at("consumer.check.crcs")}}});
  std::atomic<bool> stopping = false;
  run_until_told([&] { loop.run(stopping); }, [&] { stopping = true; });
}
