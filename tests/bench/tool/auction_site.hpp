// NEXMark's events. Of each 50, one is a person, three are auctions and 46 are bids. Most of them
// go to the seller, auction and bidder that are hot at the time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bench/tool/datasets.hpp"

namespace weir::bench {

struct PersonEvent {
  std::string id;
  std::int64_t time = 0;
  std::string name;
  std::string_view city;
  std::string_view state;
};

struct AuctionEvent {
  std::string id;
  std::int64_t time = 0;
  std::string seller;
  std::int64_t category = 0;
};

struct BidEvent {
  std::string id;
  std::int64_t time = 0;
  std::string auction;
  std::string bidder;
  std::int64_t price = 0;
};

PersonEvent person_at(std::int64_t index);
AuctionEvent auction_at(std::int64_t index);
BidEvent bid_at(std::int64_t index);

// The same as datasets, which take no notice of `keys`.
void person(std::int64_t index, std::int64_t keys, Generated& out);
void auction(std::int64_t index, std::int64_t keys, Generated& out);
void bid(std::int64_t index, std::int64_t keys, Generated& out);

}  // namespace weir::bench
