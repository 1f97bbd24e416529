#pragma once

#include <memory>
#include <utility>

#include "ports/log.hpp"

namespace weir::brokers {

// For a decorator to override what it changes.
class ForwardingProducer : public Producer {
 public:
  explicit ForwardingProducer(std::unique_ptr<Producer> inner) : inner_(std::move(inner)) {}

  Status init() override { return inner_->init(); }
  TopicHandle topic(const std::string& name) override { return inner_->topic(name); }
  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    return inner_->send(topic, partition, record);
  }
  Status flush() override { return inner_->flush(); }
  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) override {
    return inner_->acknowledged_end(topic, partition);
  }
  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    return inner_->send_offsets(token, offsets);
  }
  Status commit() override { return inner_->commit(); }
  Status abort() override { return inner_->abort(); }

 private:
  std::unique_ptr<Producer> inner_;
};

}  // namespace weir::brokers
