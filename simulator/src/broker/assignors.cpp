#include "broker/assignors.hpp"

#include <algorithm>

namespace weir::broker {
namespace {

using PartitionCounts = std::map<std::string, std::int32_t>;

bool wants(const Claimant& claimant, const std::string& topic) {
  return claimant.interest->partitions.contains(topic);
}

// Each topic by itself, so the first members get the odd partitions of every one.
void share_ranges(const PartitionCounts& topics, const std::vector<Claimant>& claimants) {
  for (const auto& [topic, count] : topics) {
    std::vector<Claimant> takers = claimants;
    std::erase_if(takers, [&name = topic](const Claimant& each) { return !wants(each, name); });
    auto left = static_cast<std::int32_t>(takers.size());
    std::int32_t next = 0;
    for (const Claimant& taker : takers) {
      const std::int32_t end = next + ((count - next + left - 1) / left);
      for (; next < end; ++next) taker.share->push_back({topic, next});
      --left;
    }
  }
}

void deal_round(const PartitionCounts& topics, const std::vector<Claimant>& claimants) {
  std::size_t turn = 0;
  for (const auto& [topic, count] : topics) {
    for (std::int32_t partition = 0; partition < count; ++partition) {
      while (!wants(claimants[turn % claimants.size()], topic)) ++turn;
      claimants[turn++ % claimants.size()].share->push_back({topic, partition});
    }
  }
}

}  // namespace

void share_among(std::vector<Claimant> claimants) {
  if (claimants.empty()) return;
  std::ranges::stable_sort(claimants, {}, [](const Claimant& each) { return each.interest->rank; });
  PartitionCounts topics;
  for (const Claimant& each : claimants) {
    each.share->clear();
    topics.insert(each.interest->partitions.begin(), each.interest->partitions.end());
  }
  if (claimants.front().interest->strategy == Strategy::range) {
    share_ranges(topics, claimants);
  } else {
    deal_round(topics, claimants);
  }
}

}  // namespace weir::broker
