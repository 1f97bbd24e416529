// How Kafka's range and roundrobin assignors share partitions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ports/log.hpp"

namespace weir::broker {

// What a member of a group asks for.
struct Interest {
  // Each topic's number of partitions.
  std::map<std::string, std::int32_t> partitions;
  Strategy strategy = Strategy::range;
  // Assignors go by member ids, which are random.
  std::uint64_t rank = 0;
};

struct Claimant {
  const Interest* interest;
  std::vector<TopicPartition>* share;
};

// Replaces the assignment of each claimant. They all have the same strategy.
void share_among(std::vector<Claimant> claimants);

}  // namespace weir::broker
