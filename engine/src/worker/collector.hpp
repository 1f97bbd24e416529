#pragma once

#include <optional>
#include <vector>

#include "operators/operator.hpp"
#include "ports/ports.hpp"
#include "worker/record_queue.hpp"

namespace weir::worker {

// Passes records to a worker's producer. Operators cannot wait or fail over, so what the producer
// cannot take yet is kept here in order, and a failure is kept until it is asked for.
class Collector final : public operators::Outbox {
 public:
  Collector(std::unique_ptr<Producer> producer, const Layout& layout, Clock& clock);

  Producer& producer() { return *producer_; }

  void send(TopicId topic, std::int32_t partition, const RecordView& record) override;

  // While holding, records stay here until drain(), and so open no transaction that could time out.
  void hold(bool holding) { holding_ = holding; }
  // While working ahead, records are for the transaction after the one that is being committed.
  void work_ahead(bool ahead) { is_ahead_ = ahead; }
  std::size_t backlog_bytes() const { return backlog_.bytes() + ahead_.bytes(); }

  // Whether processing may go on: nothing has failed, and the producer has refused nothing as its
  // queue was full. Otherwise call drain() until it is ok.
  bool clear() const { return (holding_ || backlog_.empty()) && failure_.ok(); }
  Status drain();
  // Whether anything was sent for the next commit.
  bool has_sent() const { return has_sent_; }
  void note_commit();
  void note_abort();

  std::optional<Offset> acknowledged_end(TopicId topic, std::int32_t partition);

 private:
  TopicHandle handle_of(TopicId topic);
  // False if the record must be offered again.
  bool offer(TopicId topic, std::int32_t partition, const RecordView& record);

  std::unique_ptr<Producer> producer_;
  const Layout& layout_;
  Clock& clock_;
  std::vector<std::optional<TopicHandle>> handles_;
  RecordQueue backlog_;
  RecordQueue ahead_;
  bool is_ahead_ = false;
  bool holding_ = false;
  bool has_sent_ = false;
  Status failure_;
};

}  // namespace weir::worker
