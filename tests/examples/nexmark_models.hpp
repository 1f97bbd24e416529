// The NEXMark queries as loops over all events. They share no code with the examples or the engine.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace nexmark_models {

struct Event {
  std::string topic;
  std::string id;
  std::int64_t time = 0;
  nlohmann::json fields;
};
using Events = std::vector<Event>;

// Lines such as `all 0-10000 {"score":3}`. A result that comes twice is in it twice.
using Results = std::multiset<std::string>;

std::string line(const std::string& key, const nlohmann::json& value);
std::string line(const std::string& key, std::int64_t start, std::int64_t end,
                 const nlohmann::json& value);

Results local_items(const Events& events);
Results hot_items(const Events& bids);
Results highest_bids(const Events& bids);
Results new_sellers(const Events& events);
Results bidder_sessions(const Events& bids);

}  // namespace nexmark_models
