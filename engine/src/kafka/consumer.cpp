// Readers use librdkafka's per-partition calls. assign() would need a group id, and with it a
// coordinator and an ACL that reading has no use for.
#include "kafka/consumer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "kafka/client.hpp"
#include "kafka/error_classes.hpp"
#include "kafka/fetched.hpp"
#include "kafka/handles.hpp"
#include "kafka/topic_probe.hpp"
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

class KafkaReader final : public PartitionReader {
 public:
  KafkaReader(const Client& client, const Waker& waker, std::set<TopicPartition>& open_partitions,
              TopicPartition partition, Offset from)
      : client_(client),
        open_partitions_(open_partitions),
        partition_(std::move(partition)),
        topic_(rd_kafka_topic_new(client.get(), partition_.topic.c_str(), nullptr)),
        queue_(rd_kafka_queue_new(client.get())),
        probe_(std::in_place, client.get(), partition_.topic),
        position_(from) {
    if (!topic_) throw Error(describe(rd_kafka_err2str(rd_kafka_last_error())));
    if (open_partitions_.contains(partition_)) throw Error(describe("it has a reader already"));
    if (from < 0) {
      // To librdkafka these are requests for the start or the end.
      idle_state_ = ReadState::out_of_range;
    } else {
      start_fetching(waker);
    }
    open_partitions_.insert(partition_);
  }

  ~KafkaReader() override {
    if (fetching_) rd_kafka_consume_stop(topic_.get(), partition_.partition);
    Waker::unwatch(queue_.get());
    open_partitions_.erase(partition_);
  }

  KafkaReader(const KafkaReader&) = delete;
  KafkaReader& operator=(const KafkaReader&) = delete;

  ReadState next() override {
    while (idle_state_ != ReadState::out_of_range) {
      if (!refusal_.empty()) throw Error(refusal_);
      const Fetched::Next next = fetched_.next(queue_.get());
      if (const auto* record = std::get_if<const RecordView*>(&next)) {
        probe_.reset();
        record_ = **record;
        position_ = record_.offset + 1;
        idle_state_ = ReadState::waiting;
        return ReadState::record;
      }
      if (std::holds_alternative<std::monostate>(next)) {
        if (idle_state_ == ReadState::caught_up) fetched_.shrink();
        if (probe_) note_probe(probe_->poll());
        break;
      }
      note_event(*std::get<const Fetched::Event*>(next));
    }
    return idle_state_;
  }

  const RecordView& record() const override { return record_; }
  Offset position() const override { return position_; }

  Offset end() const override {
    std::int64_t low = -1;
    std::int64_t high = -1;
    rd_kafka_get_watermark_offsets(client_.get(), partition_.topic.c_str(), partition_.partition,
                                   &low, &high);
    return std::max<Offset>(high, -1);
  }

 private:
  // The queue is this reader's alone: its length throttles only this partition, and what it has
  // prefetched ends with it.
  void start_fetching(const Waker& waker) {
    waker.watch(queue_.get());
    fetching_ = rd_kafka_consume_start_queue(topic_.get(), partition_.partition, position_,
                                             queue_.get()) == 0;
    if (!fetching_) throw Error(describe(rd_kafka_err2str(rd_kafka_last_error())));
  }

  void note_event(const Fetched::Event& event) {
    if (event.code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      probe_.reset();
      position_ = std::max(position_, event.offset);
      idle_state_ = ReadState::caught_up;
    } else if (is_out_of_range(event.code)) {
      idle_state_ = ReadState::out_of_range;
    } else if (is_permanent(event.code) || is_unreadable_batch(event.code)) {
      refusal_ = describe(event.text);
    } else {
      // librdkafka keeps trying. The state stays, since it would not repeat the same end-of-log.
      client_.warn(describe(event.text));
    }
  }

  void note_probe(rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (is_permanent(code)) {
      refusal_ = describe(rd_kafka_err2str(code));
      throw Error(refusal_);
    }
    client_.warn(describe(rd_kafka_err2str(code)));
  }

  std::string describe(std::string_view cause) const {
    return fmt::format("cannot read {}[{}]: {}", partition_.topic, partition_.partition, cause);
  }

  const Client& client_;
  std::set<TopicPartition>& open_partitions_;
  TopicPartition partition_;
  TopicPtr topic_;
  QueuePtr queue_;
  bool fetching_ = false;
  // Dropped once a fetch has been answered.
  std::optional<TopicProbe> probe_;

  Fetched fetched_;
  RecordView record_;
  Offset position_;
  // What next() answers when the queue is empty.
  ReadState idle_state_ = ReadState::waiting;
  std::string refusal_;
};

class KafkaConsumer final : public Consumer {
 public:
  KafkaConsumer(const ClientConfig& config, std::shared_ptr<LogSink> sink, const Waker& waker)
      : client_(config, std::move(sink)), waker_(waker) {}

  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) override {
    return std::make_unique<KafkaReader>(client_, waker_, open_partitions_, partition, from);
  }

 private:
  Client client_;
  const Waker& waker_;
  std::set<TopicPartition> open_partitions_;
};

}  // namespace

std::unique_ptr<Consumer> make_consumer(const ClientConfig& config, std::shared_ptr<LogSink> sink,
                                        const Waker& waker) {
  return std::make_unique<KafkaConsumer>(config, std::move(sink), waker);
}

}  // namespace weir::kafka
