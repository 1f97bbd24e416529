#pragma once

#include <optional>
#include <vector>

#include "base/byte_arena.hpp"
#include "base/chunked_vector.hpp"
#include "operators/operator.hpp"
#include "ports/ports.hpp"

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
  std::size_t backlog_bytes() const { return backlog_bytes_; }

  // Whether processing may go on: nothing has failed, and the producer has refused nothing as its
  // queue was full. Otherwise call drain() until it is ok.
  bool clear() const { return (holding_ || backlog_.empty()) && failure_.ok(); }
  Status drain();
  // Whether anything was sent since forget(), which follows each commit and abort.
  bool has_sent() const { return has_sent_; }
  void forget();

  std::optional<Offset> acknowledged_end(TopicId topic, std::int32_t partition);

 private:
  struct Waiting {
    TopicId topic = 0;
    std::int32_t partition = 0;
    RecordView record;
  };

  void add_to_backlog(TopicId topic, std::int32_t partition, RecordView record);
  void clear_backlog();
  TopicHandle handle_of(TopicId topic);
  // False if the record must be offered again.
  bool offer(TopicId topic, std::int32_t partition, const RecordView& record);

  std::unique_ptr<Producer> producer_;
  const Layout& layout_;
  Clock& clock_;
  std::vector<std::optional<TopicHandle>> handles_;
  ChunkedVector<Waiting> backlog_;
  // How many of those the producer has taken since.
  std::size_t drained_ = 0;
  // What their records refer to.
  ByteArena backlog_arena_;
  std::vector<Headers> backlog_headers_;
  std::size_t backlog_bytes_ = 0;
  bool holding_ = false;
  bool has_sent_ = false;
  Status failure_;
};

}  // namespace weir::worker
