// Five queries of the NEXMark benchmark (Tucker, Tufte, Papadimos and Maier), with the numbers that
// Apache Beam's suite gives them. Query 11 is one of that suite's additions.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <weir/topology.hpp>

#include "nexmark_events.hpp"

namespace examples::nexmark {

// The highest score so far, and the auctions or bids that share it.
struct Top {
  std::int64_t score = 0;
  std::set<Id> ids;

  bool operator==(const Top&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Top, score, ids)

// What one person did in one window. The name is empty unless they registered in it.
struct Activity {
  std::string name;
  std::set<Id> auctions;

  bool operator==(const Activity&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, name, auctions)

// Query 3. "local-items" gets each auction of category 10 with its seller, if that lives in Oregon,
// Idaho or California.
weir::Topology local_item_suggestion();
// Query 5. Every 2 seconds, "hot-items" gets the auctions with the most bids in the last 10.
weir::Topology hot_items();
// Query 7. "highest-bids" gets the bids with the highest price in each 10 seconds.
weir::Topology highest_bids();
// Query 8. "new-sellers" gets each person who opened auctions in the 10 seconds' window in which
// they registered.
weir::Topology new_sellers();
// Query 11. "bidder-sessions" gets the number of a person's bids, after 10 seconds with none.
weir::Topology bidder_sessions();

}  // namespace examples::nexmark
