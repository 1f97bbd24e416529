// Poll loops on a simulated cluster, for tests that are written by hand:
//
//   weir::plain::Driver driver({.partitions = {{"payments", 2}}});
//   driver.start("ledger", book_payments);
//   driver.inject({.kind = weir::plain::Fault::Kind::pause, .after = 1, .period = 1min});
//   driver.produce({{.topic = "payments", .key = "ada", .value = "p1"}});
//   driver.finish();
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/clients.hpp"
#include "weir/detail/access.hpp"
#include "weir/input.hpp"
#include "weir/loop_faults.hpp"

namespace weir::detail {
class Simulation;
}  // namespace weir::detail

namespace weir::plain {

// What can be read of a simulated cluster.
class ClusterView {
 public:
  // Those that a consumer would get, in the order written.
  std::vector<Message> messages(const std::string& topic) const;
  std::optional<Offset> committed(const std::string& group, const TopicPartition& partition) const;
  // Each ClientError that a loop let out. Its instance was started again a second later.
  const std::vector<std::string>& errors() const;

 private:
  friend class Driver;
  friend struct weir::detail::Access;
  explicit ClusterView(std::shared_ptr<weir::detail::Simulation> simulation)
      : simulation_(std::move(simulation)) {}

  std::shared_ptr<weir::detail::Simulation> simulation_;
};

// Each call runs all that needs no time to pass. A loop's exception comes out of the call that ran
// it, unless it is a ClientError.
class Driver : public ClusterView {
 public:
  struct Options {
    // The topics that there are.
    std::map<std::string, std::int32_t> partitions;
    Duration offset_retention = std::chrono::days(7);
    std::uint64_t seed = 0;
    // Gets what happens, a line at a time.
    std::function<void(std::string_view)> story;
  };

  explicit Driver(const Options& options);
  // Loops that still run are killed.
  ~Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  // One more instance of that service. They are numbered from 0, across services. If it subscribes
  // at once, the 3 s pass that joining a group can take.
  int start(const std::string& service, std::function<void(Process&)> loop);
  // For clients that the test calls itself. No fault is injected into it, and time passes while
  // they wait.
  Process& connect();

  void produce(const std::vector<InputRecord>& records);
  void inject(const Fault& fault);
  void advance(Duration time);
  // Lets time pass until all faults are over and the loops are idle. Throws Error if they never
  // are.
  void rest();
  // Rests, and then stops every loop. Throws Error if one does not end.
  void finish();
};

}  // namespace weir::plain
