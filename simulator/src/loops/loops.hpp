#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "loops/loop_host.hpp"

namespace weir::loops {

// The workload of users' poll loops. Each service counts as an application, in the order of their
// first instances. Whatever runs the world passes on what a loop throws, but for a ClientError.
class Loops final : public world::Workload {
 public:
  explicit Loops(world::World& world);
  ~Loops() override;

  // One more instance. It runs with the world's next turns.
  void start(const std::string& service, Loop loop);
  // A process for the caller's own thread. Its calls run the world for as long as they block.
  plain::Process& connect();

  // Runs until every fault and timeout is over, and the loops have been idle for some minutes.
  void rest();
  // Forgets the faults that are still armed, rests, and stops every loop.
  void finish();

  // In the order started.
  const std::vector<LoopHost*>& hosts() const { return hosts_; }
  const Activity& activity() const { return activity_; }

  std::string objection_to(const faults::Fault& fault) const override;
  void inject(const faults::Fault& fault) override;
  std::vector<faults::Fault> disarm() override;
  void on_cluster_fault(const faults::Fault& fault) override;
  void begin_wait() override { batch_limit_ = most_batches(); }
  void after_turn() override;

 private:
  class Caller;

  std::int64_t most_batches() const;
  // False if nothing is due by then.
  bool run_next_timer(Timestamp limit);

  world::World& world_;
  Activity activity_;
  std::int64_t batch_limit_ = 0;
  std::deque<Service> services_;
  std::vector<LoopHost*> hosts_;
  std::vector<std::unique_ptr<Caller>> callers_;
};

}  // namespace weir::loops
