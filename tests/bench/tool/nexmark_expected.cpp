#include "bench/tool/nexmark_expected.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "bench/fields.hpp"
#include "bench/terms.hpp"
#include "bench/tool/auction_site.hpp"

namespace weir::bench {
namespace {

constexpr std::int64_t period = nexmark_period.count();
constexpr std::int64_t hop = nexmark_hop.count();

using Scores = std::unordered_map<std::string, std::int64_t>;

void add_winners(const std::map<std::int64_t, Scores>& by_window_start, Digest& digest) {
  for (const auto& [start, scores] : by_window_start) {
    std::int64_t best = 0;
    for (const auto& [id, score] : scores) best = std::max(best, score);
    std::set<std::string> ids;
    for (const auto& [id, score] : scores) {
      if (score == best) ids.insert(id);
    }
    digest.add(fields(start), fields(best, ids));
  }
}

std::unordered_map<std::string, PersonEvent> persons_by_id(Size size) {
  std::unordered_map<std::string, PersonEvent> persons;
  for (std::int64_t index = 0; index < size.keys; ++index) {
    const PersonEvent made = person_at(index);
    persons[made.id] = made;
  }
  return persons;
}

}  // namespace

void add_local_items(Size size, Digest& digest) {
  const std::set<std::string_view> states = {"CA", "ID", "OR"};
  const auto persons = persons_by_id(size);
  for (std::int64_t index = 0; index < size.records; ++index) {
    const AuctionEvent item = auction_at(index);
    const PersonEvent& seller = persons.at(item.seller);
    if (item.category == 10 && states.contains(seller.state))
      digest.add(item.id, fields(seller.name, seller.city, seller.state));
  }
}

void add_hot_items(Size size, Digest& digest) {
  std::map<std::int64_t, Scores> counts;
  for (std::int64_t index = 0; index < size.records; ++index) {
    const BidEvent made = bid_at(index);
    for (auto start = made.time / hop * hop; start + period > made.time; start -= hop)
      ++counts[start][made.auction];
  }
  add_winners(counts, digest);
}

void add_highest_bids(Size size, Digest& digest) {
  std::map<std::int64_t, Scores> prices;
  for (std::int64_t index = 0; index < size.records; ++index) {
    const BidEvent made = bid_at(index);
    prices[made.time / period * period][made.id] = made.price;
  }
  add_winners(prices, digest);
}

void add_new_sellers(Size size, Digest& digest) {
  const auto persons = persons_by_id(size);
  std::unordered_map<std::string, std::set<std::string>> opened;
  for (std::int64_t index = 0; index < size.records; ++index) {
    const AuctionEvent item = auction_at(index);
    if (item.time / period == persons.at(item.seller).time / period)
      opened[item.seller].insert(item.id);
  }
  for (const auto& [id, items] : opened) {
    const PersonEvent& seller = persons.at(id);
    digest.add(id + fields(seller.time / period * period), fields(seller.name, items));
  }
}

void add_bidder_sessions(Size size, Digest& digest) {
  // The bids are made in the order of their times.
  std::unordered_map<std::string, std::vector<std::int64_t>> times_by_bidder;
  for (std::int64_t index = 0; index < size.records; ++index) {
    const BidEvent made = bid_at(index);
    times_by_bidder[made.bidder].push_back(made.time);
  }
  for (const auto& [bidder, times] : times_by_bidder) {
    for (auto first = times.begin(), last = first; last != times.end(); ++last) {
      if (last + 1 != times.end() && last[1] - *last <= period) continue;
      digest.add(bidder + fields(*last, *first), fields(last - first + 1));
      first = last + 1;
    }
  }
}

}  // namespace weir::bench
