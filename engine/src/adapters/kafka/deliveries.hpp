#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "base/guarded.hpp"
#include "base/status.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

// What became of one client's records. Only failures come as delivery reports. A success is noted
// by the thread that learns of it, which spares each record a trip to another thread.
class Deliveries {
 public:
  struct Failures {
    // The one with the highest rank: `refused`, `abortable`, or ok if there is none.
    Status cause;
    int rank = 0;
    std::set<std::string> topics;
  };

  // These two are for librdkafka's threads.
  static void note_acknowledged(const rd_kafka_message_t& message);
  void note_failures(rd_kafka_event_t* reports);

  // The rest is for the producer's thread. Each message must have this as its opaque.
  void* opaque_for(TopicHandle topic, std::int32_t partition) {
    return &ends_[key_of(topic, partition)];
  }
  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) const;
  void copy_ends_of(const Deliveries& other);

  // Cheap enough to ask before every send.
  bool failed() const { return failed_; }
  // Since forget_failures().
  Failures failures() const { return *failures_.lock(); }
  void forget_failures();

 private:
  static std::uint64_t key_of(TopicHandle topic, std::int32_t partition) {
    return static_cast<std::uint64_t>(topic) << 32 | static_cast<std::uint32_t>(partition);
  }

  // 0 until a record is acknowledged.
  std::unordered_map<std::uint64_t, std::atomic<Offset>> ends_;
  Guarded<Failures> failures_;
  std::atomic<bool> failed_ = false;
};

}  // namespace weir::kafka
