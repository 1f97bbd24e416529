#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "broker/partition.hpp"

namespace weir::sim {

struct Topic {
  // Applies all of `changes`, or none and returns why.
  std::string configure(TopicConfig changes);

  std::string id;
  // With a broker's defaults filled in.
  TopicConfig config;
  std::deque<Partition> partitions;
  bool compacted = false;
  std::size_t max_record_bytes = 0;
};

class Topics {
 public:
  // Does nothing if the topic exists.
  Status create(const TopicSpec& spec);
  void remove(const std::string& name);
  // Null if there is none.
  Topic* find(const std::string& name);
  const Topic* find(const std::string& name) const;
  Partition* find(const TopicPartition& partition);
  // For one that must exist.
  const Partition& at(const TopicPartition& partition) const;

  void compact(Timestamp now);
  std::uint64_t records_written() const { return records_written_; }

 private:
  using ByName = std::map<std::string, Topic>;

  ByName topics_;
  // Kept, since clients may still point into them.
  std::vector<ByName::node_type> removed_;
  std::uint64_t records_written_ = 0;
};

}  // namespace weir::sim
