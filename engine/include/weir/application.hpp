#pragma once

#include <memory>
#include <vector>

#include "weir/config.hpp"
#include "weir/listeners.hpp"
#include "weir/metrics.hpp"
#include "weir/queries.hpp"
#include "weir/topology.hpp"
#include "weir/types.hpp"

namespace weir {

// Runs a topology on a Kafka cluster, with its state in RocksDB. Start more processes with the same
// application.id to share the work. Every method but run() is safe from any thread.
//
//   weir::Application application(word_count(), {{"application.id", "words"},
//                                                {"bootstrap.servers", "localhost:9092"}});
//   application.run();
class Application {
 public:
  // Throws ConfigError for wrong settings. It does not wait for a broker.
  Application(Topology topology, const Config& config, Listeners listeners = {});
  ~Application();
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;

  // Processes records until stop(), then commits and leaves the group. Throws on an error that
  // retrying cannot fix; the next owner then redoes the uncommitted work.
  //
  // The topology's functions and serdes run on other threads, and on several at once if there are
  // queries, global stores, or num.stream.threads above 1. A thread that hangs in one of them is
  // abandoned.
  void run();
  // Like run(), but SIGTERM and SIGINT call stop(). Only one Application at a time may use it.
  void run_until_signalled();
  // Returns at once. Also safe from a signal handler.
  void stop() noexcept;

  // Moves the stream time of every task, on every instance, to `time` once it has read the input
  // that is in the log now. Returns when the request is in the log. It needs no run().
  void advance_stream_time(Timestamp time);

  ApplicationState state() const;
  // False after the application has failed, and while one of its threads hangs.
  bool live() const;
  // Weir's metrics, while the application runs, and own_metrics().
  std::vector<Metric> metrics() const;
  Queries queries() const;

 private:
  struct Runner;
  std::shared_ptr<Runner> runner_;
};

}  // namespace weir
