#include "held_log.hpp"

#include <utility>

#include "operators/repartition_records.hpp"

namespace weir::conformance {
namespace {

class HeldProducer final : public Producer {
 public:
  HeldProducer(std::unique_ptr<Producer> real, HeldRecords& held)
      : real_(std::move(real)), held_(held) {}

  TopicHandle topic(const std::string& name) override {
    const TopicHandle handle = real_->topic(name);
    names_[handle] = name;
    return handle;
  }

  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    return hold(held_, names_.at(topic), record) ? Status() : real_->send(topic, partition, record);
  }

  Status init() override { return real_->init(); }
  Status flush() override { return real_->flush(); }
  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) override {
    return real_->acknowledged_end(topic, partition);
  }
  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    return real_->send_offsets(token, offsets);
  }
  Status commit() override { return real_->commit(); }
  Status abort() override { return real_->abort(); }

 private:
  std::unique_ptr<Producer> real_;
  HeldRecords& held_;
  std::map<TopicHandle, std::string> names_;
};

class HeldLog final : public Log {
 public:
  HeldLog(Log& real, HeldRecords& held) : real_(real), held_(held) {}

  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override {
    return std::make_unique<HeldProducer>(real_.make_producer(options), held_);
  }

  Admin& admin() override { return real_.admin(); }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override {
    return real_.make_consumer(name);
  }
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override {
    return real_.subscribe(subscription);
  }

 private:
  Log& real_;
  HeldRecords& held_;
};

}  // namespace

bool hold(HeldRecords& held, const std::string& topic, const RecordView& record) {
  const auto queue = held.find(topic);
  if (queue == held.end()) return false;
  // Kafka Streams has no watermarks, and with nothing in the log no task needs them.
  if (!operators::TimeMarker::from(record)) queue->second.push_back(Record::copy_of(record));
  return true;
}

std::unique_ptr<Log> make_held_log(Log& log, HeldRecords& held) {
  return std::make_unique<HeldLog>(log, held);
}

}  // namespace weir::conformance
