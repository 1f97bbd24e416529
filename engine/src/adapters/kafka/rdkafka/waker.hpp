#pragma once

#include <librdkafka/rdkafka.h>

#include "weir/types.hpp"

namespace weir::kafka {

// One thread's sleep, ended by other threads, signal handlers or librdkafka's queues.
class Waker {
 public:
  Waker();
  ~Waker();
  Waker(const Waker&) = delete;
  Waker& operator=(const Waker&) = delete;

  // Returns at once if there was a wake() since the last wait().
  void wait(Duration timeout) const;
  // Async-signal-safe.
  void wake() const;

  // Makes `queue` wake this whenever it stops being empty, until unwatch().
  void watch(rd_kafka_queue_t* queue) const;
  static void unwatch(rd_kafka_queue_t* queue);

 private:
  int event_fd_;
};

}  // namespace weir::kafka
