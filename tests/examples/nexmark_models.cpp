#include "examples/nexmark_models.hpp"

#include <algorithm>
#include <map>

namespace nexmark_models {
namespace {

constexpr std::int64_t ten_seconds = 10'000;

using Scores = std::map<std::string, std::int64_t>;

Results winners(const std::map<std::int64_t, Scores>& by_window_start) {
  Results results;
  for (const auto& [start, scores] : by_window_start) {
    std::int64_t best = 0;
    for (const auto& [id, score] : scores) best = std::max(best, score);
    std::vector<std::string> ids;
    for (const auto& [id, score] : scores) {
      if (score == best) ids.push_back(id);
    }
    results.insert(line("all", start, start + ten_seconds, {{"score", best}, {"ids", ids}}));
  }
  return results;
}

bool sells(const Event& person, const Event& auction) {
  return person.topic == "persons" && auction.topic == "auctions" &&
         auction.fields.at("seller") == person.id;
}

}  // namespace

std::string line(const std::string& key, const nlohmann::json& value) {
  return key + " " + value.dump();
}

std::string line(const std::string& key, std::int64_t start, std::int64_t end,
                 const nlohmann::json& value) {
  return line(key + " " + std::to_string(start) + "-" + std::to_string(end), value);
}

Results local_items(const Events& events) {
  const std::set<std::string> states = {"CA", "ID", "OR"};
  Results results;
  for (const Event& person : events) {
    for (const Event& auction : events) {
      if (sells(person, auction) && auction.fields.at("category") == 10 &&
          states.contains(person.fields.at("state")))
        results.insert(line(auction.id, person.fields));
    }
  }
  return results;
}

Results hot_items(const Events& bids) {
  std::map<std::int64_t, Scores> counts;
  for (const Event& bid : bids) {
    for (std::int64_t start = 0; start <= bid.time; start += 2'000) {
      if (bid.time < start + ten_seconds) ++counts[start][bid.fields.at("auction")];
    }
  }
  return winners(counts);
}

Results highest_bids(const Events& bids) {
  std::map<std::int64_t, Scores> prices;
  for (const Event& bid : bids)
    prices[bid.time / ten_seconds * ten_seconds][bid.id] = bid.fields.at("price");
  return winners(prices);
}

Results new_sellers(const Events& events) {
  Results results;
  for (const Event& person : events) {
    const std::int64_t start = person.time / ten_seconds * ten_seconds;
    const std::int64_t end = start + ten_seconds;
    std::set<std::string> opened;
    for (const Event& auction : events) {
      if (sells(person, auction) && auction.time >= start && auction.time < end)
        opened.insert(auction.id);
    }
    if (opened.empty()) continue;
    results.insert(
        line(person.id, start, end, {{"name", person.fields.at("name")}, {"auctions", opened}}));
  }
  return results;
}

Results bidder_sessions(const Events& bids) {
  std::map<std::string, std::vector<std::int64_t>> times_by_bidder;
  for (const Event& bid : bids) times_by_bidder[bid.fields.at("bidder")].push_back(bid.time);
  Results results;
  for (auto& [bidder, times] : times_by_bidder) {
    std::ranges::sort(times);
    std::size_t first = 0;
    for (std::size_t last = 0; last < times.size(); ++last) {
      if (last + 1 < times.size() && times[last + 1] - times[last] <= ten_seconds) continue;
      results.insert(line(bidder, times[first], times[last], last - first + 1));
      first = last + 1;
    }
  }
  return results;
}

}  // namespace nexmark_models
