#include "brokers/instance/watched_log.hpp"

#include <utility>

#include "brokers/instance/forwarding_producer.hpp"

namespace weir::brokers {
namespace {

class WatchedReader final : public PartitionReader {
 public:
  WatchedReader(std::unique_ptr<PartitionReader> inner, TopicPartition partition, LogWatch& watch,
                bool is_input)
      : inner_(std::move(inner)),
        partition_(std::move(partition)),
        watch_(watch),
        is_input_(is_input) {
    const auto readers = watch_.readers.lock();
    place_ = readers->insert(readers->end(), {partition_, -1});
  }
  ~WatchedReader() override { watch_.readers.lock()->erase(place_); }
  WatchedReader(const WatchedReader&) = delete;
  WatchedReader& operator=(const WatchedReader&) = delete;

  ReadState next() override {
    if (is_input_ && watch_.inputs_paused) return ReadState::waiting;
    ReadState state = inner_->next();
    // The reader's last fetch may predate the step's records, and another input must not overtake
    // them.
    if (is_input_ && state == ReadState::caught_up && position() < known_end())
      state = ReadState::waiting;
    const auto readers = watch_.readers.lock();
    place_->second = state == ReadState::caught_up ? position() : -1;
    return state;
  }
  const RecordView& record() const override { return inner_->record(); }
  Offset position() const override { return inner_->position(); }
  Offset end() const override { return inner_->end(); }

 private:
  Offset known_end() const {
    const auto ends = watch_.ends.lock();
    return (*ends)[partition_];
  }

  std::unique_ptr<PartitionReader> inner_;
  TopicPartition partition_;
  LogWatch& watch_;
  bool is_input_;
  std::list<LogPlace>::iterator place_;
};

class WatchedConsumer final : public Consumer {
 public:
  WatchedConsumer(std::unique_ptr<Consumer> inner, LogWatch& watch, bool of_worker)
      : inner_(std::move(inner)), watch_(watch), of_worker_(of_worker) {}

  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) override {
    return std::make_unique<WatchedReader>(inner_->open(partition, from), partition, watch_,
                                           of_worker_);
  }

 private:
  std::unique_ptr<Consumer> inner_;
  LogWatch& watch_;
  bool of_worker_;
};

class WatchedProducer final : public ForwardingProducer {
 public:
  WatchedProducer(std::unique_ptr<Producer> inner, Producer*& unflushed)
      : ForwardingProducer(std::move(inner)), unflushed_(unflushed) {}
  ~WatchedProducer() override { unflushed_ = nullptr; }
  WatchedProducer(const WatchedProducer&) = delete;
  WatchedProducer& operator=(const WatchedProducer&) = delete;

  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    unflushed_ = this;
    return ForwardingProducer::send(topic, partition, record);
  }
  // A failure sticks, so the worker hears of it from its own next call.
  Status flush() override {
    Status status = ForwardingProducer::flush();
    if (status.outcome != Outcome::retry) unflushed_ = nullptr;
    return status;
  }

 private:
  Producer*& unflushed_;
};

}  // namespace

std::unique_ptr<Consumer> WatchedLog::make_consumer(const std::string& name) {
  return std::make_unique<WatchedConsumer>(inner_->make_consumer(name), watch_, of_worker_);
}

std::unique_ptr<Producer> WatchedLog::make_producer(const ProducerOptions& options) {
  if (!of_worker_) return inner_->make_producer(options);
  return std::make_unique<WatchedProducer>(inner_->make_producer(options), unflushed_);
}

std::unique_ptr<Subscriber> WatchedLog::subscribe(const GroupSubscription& subscription) {
  *watch_.name.lock() = subscription.client_id;
  return inner_->subscribe(subscription);
}

bool WatchedLog::flush() {
  if (unflushed_ == nullptr) return false;
  std::ignore = unflushed_->flush();
  return true;
}

}  // namespace weir::brokers
