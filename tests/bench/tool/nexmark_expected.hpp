// The last values of NEXMark's queries. `size.records` counts the bids or the auctions, and
// `size.keys` the persons.
#pragma once

#include "bench/tool/datasets.hpp"
#include "bench/tool/digest.hpp"

namespace weir::bench {

void add_local_items(Size size, Digest& digest);
void add_hot_items(Size size, Digest& digest);
void add_highest_bids(Size size, Digest& digest);
void add_new_sellers(Size size, Digest& digest);
void add_bidder_sessions(Size size, Digest& digest);

}  // namespace weir::bench
