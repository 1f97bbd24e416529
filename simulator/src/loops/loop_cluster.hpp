#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "loops/loop_host.hpp"
#include "weir/clients.hpp"
#include "world/foreign_producer.hpp"

namespace weir::loops {

// The loops would go on working, or running, for ever.
class NeverRests : public Error {
 public:
  using Error::Error;
};

// Simulated brokers, and poll loops on them. Whatever runs the loops passes on what they throw.
class LoopCluster {
 public:
  LoopCluster(const std::map<std::string, std::int32_t>& partitions, Duration offset_retention,
              std::uint64_t seed, kernel::Trace::Readers readers = {});
  ~LoopCluster();
  LoopCluster(const LoopCluster&) = delete;
  LoopCluster& operator=(const LoopCluster&) = delete;

  // None of these runs anything. Instances are numbered from 0.
  int start(const std::string& service, Loop loop);
  void produce(std::span<const InputRecord> records, bool aborted = false);
  void inject(const plain::Fault& fault);
  // A process for the caller's own thread. Its calls run the cluster for as long as they block.
  plain::Process& connect();

  // Runs all that comes due; with 0, all that needs no time.
  void advance(Duration period);
  // Runs until every fault and timeout is over, and the loops have been idle for some minutes.
  void rest();
  // Forgets the faults that have not struck, rests, and stops every loop.
  void finish();

  LoopSite& site() { return site_; }
  const LoopSite& site() const { return site_; }
  std::vector<plain::Message> messages(const std::string& name) const;

 private:
  class Visitor;

  void strike(const plain::Fault& fault);
  std::int64_t most_batches() const;
  void run_ready();
  // False if nothing is due by then.
  bool run_next_timer(Timestamp limit);

  LoopSite site_;
  world::ForeignProducer input_;
  std::vector<std::unique_ptr<LoopHost>> hosts_;
  std::vector<std::unique_ptr<Visitor>> visitors_;
};

}  // namespace weir::loops
