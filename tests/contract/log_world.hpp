// What the log's contract suite needs from a cluster, real or simulated.
#pragma once

#include <memory>
#include <string>

#include "ports/log.hpp"

namespace weir::contract {

class LogWorld {
 public:
  virtual ~LogWorld() = default;

  // A new process's connection. It lives as long as the world.
  virtual Log& connect() = 0;
  // Lets a little happen: some milliseconds' worth of deliveries and timeouts.
  virtual void pass_time() = 0;
  // The steady clock that pass_time() moves and that timeouts go by.
  virtual Duration now() = 0;
  // The brokers' own.
  virtual Timestamp wall_clock() = 0;
  // A name for a topic, group or producer that the cluster has never seen.
  virtual std::string unique_name(const std::string& prefix) = 0;

  // What an operator or the broker's housekeeping does. The effects may take time to show.
  // Compaction need only reach records that are followed by one stamped a day later.
  virtual void compact(const std::string& topic) = 0;
  virtual void delete_records_before(const TopicPartition& partition, Offset offset) = 0;
  virtual void delete_topic(const std::string& topic) = 0;
  virtual void add_partitions(const std::string& topic, std::int32_t total) = 0;
  virtual void delete_group(const std::string& group) = 0;
  virtual void apply_retention() = 0;
};

// Supplied by each test binary, and called once for each test.
std::unique_ptr<LogWorld> make_log_world();

}  // namespace weir::contract
