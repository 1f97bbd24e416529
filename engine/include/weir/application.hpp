#pragma once

#include <memory>

#include "weir/config.hpp"
#include "weir/topology.hpp"
#include "weir/types.hpp"

namespace weir {

// Runs a topology on a Kafka cluster, with its state in RocksDB. Start more processes with the same
// application.id to share the work. Diagnostics go to standard error.
//
//   weir::Application application(word_count(), {{"application.id", "words"},
//                                                {"bootstrap.servers", "localhost:9092"}});
//   application.run();
class Application {
 public:
  // Throws ConfigError for wrong settings. It does not wait for a broker.
  Application(Topology topology, const Config& config);
  ~Application();
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;

  // Processes records until stop(), then commits and leaves the group. An error that no retry can
  // mend is thrown; all that was not committed is then done again by the next owner.
  void run();
  // The same, with SIGTERM and SIGINT calling stop() meanwhile. For one Application at a time.
  void run_until_signalled();
  // Returns at once. Safe from any thread and from a signal handler.
  void stop() noexcept;

  // Moves the stream time of every task, on every instance, to `time` once it has read the input
  // that is in the log now. Returns when the request is in the log. Safe from any thread, and
  // without run().
  void advance_stream_time(Timestamp time);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir
