#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "operators/operator.hpp"
#include "ports/ports.hpp"

namespace weir {

// Passes records to a worker's producer. Operators cannot wait or fail over, so what the producer
// cannot take yet is kept here in order, and a failure is kept until it is asked for.
class Collector final : public Outbox {
 public:
  Collector(Producer& producer, const Layout& layout, Clock& clock, Logger& logger);

  void send(TopicId topic, std::int32_t partition, const RecordView& record) override;

  // All that was sent is with the producer. Otherwise no more should be processed until drain() is
  // ok.
  bool clear() const { return backlog_.empty() && failure_.ok(); }
  Status drain();
  // After an abort.
  void forget();

  std::optional<Offset> acknowledged_end(TopicId topic, std::int32_t partition);

 private:
  struct Route {
    std::optional<TopicHandle> handle;
    bool warned_of_retention = false;
  };
  struct Waiting {
    TopicId topic = 0;
    std::int32_t partition = 0;
    Record record;
  };

  TopicHandle handle_of(TopicId topic);
  // False if the record must be offered again.
  bool offer(TopicId topic, std::int32_t partition, const RecordView& record);
  void warn_if_too_old(TopicId topic, Timestamp timestamp);

  Producer& producer_;
  const Layout& layout_;
  Clock& clock_;
  Logger& logger_;
  std::vector<Route> routes_;
  std::deque<Waiting> backlog_;
  Status failure_;
};

}  // namespace weir
