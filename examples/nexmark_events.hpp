// The auction site of the NEXMark benchmark. Each topic is keyed by the id of what it announces: a
// person, an auction or a bid. A record's timestamp is the event's time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>
#include <weir/input.hpp>
#include <weir/json.hpp>
#include <weir/random.hpp>

namespace examples::nexmark {

using Id = std::string;

// In the topic "persons".
struct Person {
  std::string name;
  std::string city;
  std::string state;

  bool operator==(const Person&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Person, name, city, state)

// In the topic "auctions".
struct Auction {
  Id seller;
  int category = 0;

  bool operator==(const Auction&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Auction, seller, category)

// In the topic "bids".
struct Bid {
  Id auction;
  Id bidder;
  std::int64_t price = 0;

  bool operator==(const Bid&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bid, auction, bidder, price)

// `count` events for those of the three topics that are named, in the order of their times.
std::vector<weir::InputRecord> random_events(weir::Random& random,
                                             const std::set<std::string>& topics,
                                             std::size_t count);

}  // namespace examples::nexmark
