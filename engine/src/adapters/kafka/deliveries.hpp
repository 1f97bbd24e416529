#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/record.hpp"
#include "base/status.hpp"

namespace weir::kafka {

// What a producer's delivery reports have said. Safe from any thread.
class Deliveries {
 public:
  using Ends = std::map<TopicPartition, Offset>;

  explicit Deliveries(Ends ends = {});

  void note(rd_kafka_event_t* reports);

  std::optional<Offset> end_of(const TopicPartition& partition) const;
  Ends ends() const;

  // Cheap enough to ask before every send.
  bool failed() const { return failed_; }
  // The most telling failure since forget_failure(): `refused`, `abortable`, or ok if none.
  Status failure() const;
  // The topics of all records that failed since forget_failure().
  std::set<std::string> failed_topics() const;
  void forget_failure();

 private:
  void note_failure(const rd_kafka_message_t& report);

  mutable std::mutex mutex_;
  Ends ends_;
  Status failure_;
  int failure_rank_ = 0;
  std::set<std::string> failed_topics_;
  std::atomic<bool> failed_ = false;
};

}  // namespace weir::kafka
