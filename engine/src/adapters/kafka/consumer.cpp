// Readers use librdkafka's per-partition calls. assign() would need a group id, and with it a
// coordinator and an ACL that reading has no use for.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "adapters/kafka/clients.hpp"
#include "adapters/kafka/fetch_size.hpp"
#include "adapters/kafka/fetched.hpp"
#include "adapters/kafka/rdkafka/client.hpp"
#include "adapters/kafka/rdkafka/error_classes.hpp"
#include "adapters/kafka/rdkafka/handles.hpp"
#include "adapters/kafka/rdkafka/record_codec.hpp"
#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

bool is_out_of_range(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
         code == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE || code == RD_KAFKA_RESP_ERR__LOG_TRUNCATION;
}

// librdkafka would go on behind such a batch, and its records would be lost unnoticed.
bool is_unreadable_batch(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION;
}

std::size_t header_bytes(const RecordView& record) {
  std::size_t bytes = 0;
  for (const Header& header : record.headers)
    bytes += header.name.size() + (header.value ? header.value->size() : 0);
  return bytes;
}

std::string describe(const TopicPartition& partition, std::string_view cause) {
  return fmt::format("cannot read {}[{}]: {}", partition.topic, partition.partition, cause);
}

class KafkaConsumer final : public Consumer {
 public:
  KafkaConsumer(ClientConfig config, std::shared_ptr<LogSink> sink, const Waker& waker)
      : config_(std::move(config)), sink_(std::move(sink)), waker_(waker) {}

  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) override;

 private:
  class Reader;

  // The size of a fetch is fixed for a librdkafka client, so there is one for each size in use.
  std::shared_ptr<const Client> client_at(std::size_t level) {
    if (sets_fetch_size(config_)) level = 0;
    std::shared_ptr<const Client> client = by_level_.at(level).lock();
    if (client) return client;
    client =
        std::make_shared<const Client>(with_fetch_size(config_, FetchSize::sizes.at(level)), sink_);
    by_level_.at(level) = client;
    return client;
  }

  ClientConfig config_;
  std::shared_ptr<LogSink> sink_;
  const Waker& waker_;
  std::array<std::weak_ptr<const Client>, FetchSize::sizes.size()> by_level_;
  std::shared_ptr<const Client> smallest_ = client_at(0);
  std::set<TopicPartition> open_partitions_;
};

// Has a client fetch one partition for as long as it lives. The queue is its own: its length
// throttles only this partition, and what it has prefetched ends with it.
class Fetcher {
 public:
  Fetcher(std::shared_ptr<const Client> client, const Waker& waker, const TopicPartition& partition,
          Offset from)
      : client_(std::move(client)),
        topic_(rd_kafka_topic_new(client_->get(), partition.topic.c_str(), nullptr)),
        queue_(rd_kafka_queue_new(client_->get())),
        partition_(partition.partition) {
    waker.watch(queue_.get());
    if (topic_ && rd_kafka_consume_start_queue(topic_.get(), partition_, from, queue_.get()) == 0)
      return;
    Waker::unwatch(queue_.get());
    throw Error(describe(partition, rd_kafka_err2str(rd_kafka_last_error())));
  }

  ~Fetcher() {
    rd_kafka_consume_stop(topic_.get(), partition_);
    Waker::unwatch(queue_.get());
  }

  const Client& client() const { return *client_; }
  rd_kafka_queue_t* queue() const { return queue_.get(); }

 private:
  std::shared_ptr<const Client> client_;
  TopicPtr topic_;
  QueuePtr queue_;
  std::int32_t partition_;
};

// Finds out why a reader hears nothing. librdkafka stays silent about a topic that it was never
// allowed to describe, so without this a missing ACL would look like endless waiting.
class TopicProbe {
 public:
  // Never blocks. While it keeps being called it asks about once a second, the first time a second
  // after construction. Each error in an answer is returned once.
  rd_kafka_resp_err_t poll(rd_kafka_t* client, const char* topic) {
    if (!answers_) {
      if (std::chrono::steady_clock::now() >= next_question_) ask(client, topic);
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    const EventPtr answer(rd_kafka_queue_poll(answers_.get(), 0));
    if (!answer) return RD_KAFKA_RESP_ERR_NO_ERROR;
    answers_.reset();
    next_question_ = std::chrono::steady_clock::now() + interval;

    const auto topics = items_of(rd_kafka_DescribeTopics_result_topics, answer.get());
    if (topics.empty()) return RD_KAFKA_RESP_ERR_NO_ERROR;
    return rd_kafka_error_code(rd_kafka_TopicDescription_error(topics.front()));
  }

 private:
  static constexpr std::chrono::seconds interval{1};

  void ask(rd_kafka_t* client, const char* topic) {
    const TopicCollectionPtr topics(rd_kafka_TopicCollection_of_topic_names(&topic, 1));
    answers_.reset(rd_kafka_queue_new(client));
    rd_kafka_DescribeTopics(client, topics.get(), nullptr, answers_.get());
  }

  std::chrono::steady_clock::time_point next_question_ =
      std::chrono::steady_clock::now() + interval;
  // Null unless a question is open.
  QueuePtr answers_;
};

class KafkaConsumer::Reader final : public PartitionReader {
 public:
  Reader(KafkaConsumer& consumer, TopicPartition partition, Offset from)
      : consumer_(consumer), partition_(std::move(partition)), position_(from) {
    if (consumer_.open_partitions_.contains(partition_))
      throw Error(describe(partition_, "it has a reader already"));
    if (from < 0) {
      // To librdkafka these are requests for the start or the end.
      idle_state_ = ReadState::out_of_range;
    } else {
      fetcher_ =
          std::make_unique<Fetcher>(consumer_.client_at(0), consumer_.waker_, partition_, from);
      probe_.emplace();
    }
    consumer_.open_partitions_.insert(partition_);
  }

  ~Reader() override { consumer_.open_partitions_.erase(partition_); }

  ReadState next() override {
    while (idle_state_ != ReadState::out_of_range) {
      if (!refusal_.empty()) throw Error(refusal_);
      const rd_kafka_message_t* message = fetched_.next(fetcher_->queue());
      if (message == nullptr) {
        if (refill()) continue;
        if (probe_) note_probe(probe_->poll(fetcher_->client().get(), partition_.topic.c_str()));
        break;
      }
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        note_event(*message);
        continue;
      }
      probe_.reset();
      record_ = decode(*message, headers_);
      ++refilled_records_;
      refilled_bytes_ += payload_size(record_) + header_bytes(record_);
      position_ = record_.offset + 1;
      idle_state_ = ReadState::waiting;
      return ReadState::record;
    }
    return idle_state_;
  }

  const RecordView& record() const override { return record_; }
  std::span<const RecordView> upcoming(std::size_t most) override {
    return fetched_.upcoming(most);
  }
  Offset position() const override { return position_; }

  Offset end() const override {
    std::int64_t low = -1;
    std::int64_t high = -1;
    if (fetcher_) {
      rd_kafka_get_watermark_offsets(fetcher_->client().get(), partition_.topic.c_str(),
                                     partition_.partition, &low, &high);
    }
    return std::max<Offset>(high, earlier_end_);
  }

 private:
  bool refill() {
    if (std::exchange(refilled_, false) && idle_state_ != ReadState::caught_up) adapt_fetch_size();
    refilled_records_ = refilled_bytes_ = 0;
    return refilled_ = fetched_.refill(fetcher_->queue());
  }

  // Once all that the last refill brought has been read.
  void adapt_fetch_size() {
    const std::size_t level = fetch_size_.level();
    fetch_size_.note(refilled_records_, refilled_bytes_,
                     static_cast<std::size_t>(std::max<Offset>(end() - position_, 0)));
    if (fetch_size_.level() == level) return;
    std::shared_ptr<const Client> client = consumer_.client_at(fetch_size_.level());
    if (client.get() == &fetcher_->client()) return;
    earlier_end_ = end();
    probe_.reset();
    fetcher_.reset();
    fetcher_ =
        std::make_unique<Fetcher>(std::move(client), consumer_.waker_, partition_, position_);
  }

  void note_event(const rd_kafka_message_t& event) {
    if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      probe_.reset();
      position_ = std::max(position_, event.offset);
      idle_state_ = ReadState::caught_up;
    } else if (is_out_of_range(event.err)) {
      idle_state_ = ReadState::out_of_range;
    } else if (is_permanent(event.err) || is_unreadable_batch(event.err)) {
      refusal_ = describe(partition_, rd_kafka_message_errstr(&event));
    } else {
      // librdkafka keeps trying. The state stays, since it would not repeat the same end-of-log.
      fetcher_->client().warn(describe(partition_, rd_kafka_message_errstr(&event)));
    }
  }

  void note_probe(rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (is_permanent(code)) {
      refusal_ = describe(partition_, rd_kafka_err2str(code));
      throw Error(refusal_);
    }
    fetcher_->client().warn(describe(partition_, rd_kafka_err2str(code)));
  }

  KafkaConsumer& consumer_;
  TopicPartition partition_;
  // Null for an offset that no log has.
  std::unique_ptr<Fetcher> fetcher_;
  FetchSize fetch_size_;
  bool refilled_ = false;
  // What has been read since.
  std::size_t refilled_records_ = 0;
  std::size_t refilled_bytes_ = 0;
  // The high watermark as the previous fetcher saw it.
  Offset earlier_end_ = -1;
  // Dropped once a fetch has been answered.
  std::optional<TopicProbe> probe_;

  Fetched fetched_;
  RecordView record_;
  Headers headers_;
  Offset position_;
  // What next() answers when the queue is empty.
  ReadState idle_state_ = ReadState::waiting;
  std::string refusal_;
};

std::unique_ptr<PartitionReader> KafkaConsumer::open(const TopicPartition& partition, Offset from) {
  return std::make_unique<Reader>(*this, partition, from);
}

}  // namespace

std::unique_ptr<Consumer> make_consumer(const ClientConfig& config, std::shared_ptr<LogSink> sink,
                                        const Waker& waker) {
  return std::make_unique<KafkaConsumer>(config, std::move(sink), waker);
}

}  // namespace weir::kafka
