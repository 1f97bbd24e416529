// No topic is keyed by what a query groups on, so each query repartitions. None has a grace period.
#include "nexmark.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace examples::nexmark {
namespace {

using namespace std::chrono_literals;

constexpr weir::EmitStrategy on_close = weir::EmitStrategy::on_close;

Top higher(Top top, const Top& other) {
  if (other.score > top.score) return other;
  if (other.score == top.score) top.ids.insert(other.ids.begin(), other.ids.end());
  return top;
}

Activity add_person(const Id& /*id*/, const Person& person, Activity activity) {
  activity.name = person.name;
  return activity;
}

Activity add_auction(const Id& /*seller*/, const Id& auction, Activity activity) {
  activity.auctions.insert(auction);
  return activity;
}

// A search should also meet late records.
auto some_late(std::set<std::string> topics) {
  return [topics = std::move(topics)](weir::Random& random) {
    const std::size_t count = 5 + random.below(36);
    std::vector<weir::InputRecord> events = random_events(random, topics, count);
    for (weir::InputRecord& event : events) {
      const weir::Timestamp delay = random.one_in(8) ? 1'000 * random.between(1, 25) : 0;
      event.timestamp = std::max<weir::Timestamp>(event.timestamp.value_or(0) - delay, 0);
    }
    return events;
  };
}

const weir::Registration q3({
    .name = "nexmark-q3",
    .summary = "The auctions of one category, with their sellers in three states",
    .topology = local_item_suggestion,
    .inputs = some_late({"persons", "auctions"}),
});
const weir::Registration q5({
    .name = "nexmark-q5",
    .summary = "The auctions with the most bids in each hopping window",
    .topology = hot_items,
    .inputs = some_late({"bids"}),
});
const weir::Registration q7({
    .name = "nexmark-q7",
    .summary = "The highest bids in each tumbling window",
    .topology = highest_bids,
    .inputs = some_late({"bids"}),
});
const weir::Registration q8({
    .name = "nexmark-q8",
    .summary = "Persons who opened an auction in the window in which they registered",
    .topology = new_sellers,
    .inputs = some_late({"persons", "auctions"}),
});
const weir::Registration q11({
    .name = "nexmark-q11",
    .summary = "The number of bids in each bidder's session",
    .topology = bidder_sessions,
    .inputs = some_late({"bids"}),
});

}  // namespace

// A join of tables, because an auction may be read before its seller.
weir::Topology local_item_suggestion() {
  weir::StreamsBuilder builder;
  const auto locals = builder.stream<Id, Person>("persons").to_table().filter(
      [](const Person& person) {
        return person.state == "OR" || person.state == "ID" || person.state == "CA";
      },
      {.store = "local-persons"});
  builder.stream<Id, Auction>("auctions")
      .to_table()
      .filter([](const Auction& auction) { return auction.category == 10; },
              {.store = "category-auctions"})
      .join(
          locals, [](const Auction& auction) { return auction.seller; },
          [](const Auction& /*auction*/, const Person& seller) { return seller; },
          {.name = "by-seller"})
      .to_stream()
      .with_null_values()
      .filter([](const std::optional<Person>& seller) { return seller.has_value(); })
      .to("local-items");
  return builder.build();
}

weir::Topology hot_items() {
  weir::StreamsBuilder builder;
  builder.stream<Id, Bid>("bids")
      .group_by([](const Bid& bid) { return bid.auction; })
      .windowed_by(weir::hopping(10s, 2s).emit(on_close))
      .count("bids-per-auction")
      .map_values([](const weir::Windowed<Id>& auction, std::int64_t bids) {
        return Top{bids, {auction.key}};
      })
      .group_by_window()
      .emit(on_close)
      .reduce(higher, "most-bids")
      .to_stream()
      .to("hot-items");
  return builder.build();
}

// Each auction's highest bids come first, so that no single task has to see every bid.
weir::Topology highest_bids() {
  weir::StreamsBuilder builder;
  builder.stream<Id, Bid>("bids")
      .map(
          [](const Id& id, const Bid& bid) { return std::pair(bid.auction, Top{bid.price, {id}}); })
      .group_by_key()
      .windowed_by(weir::tumbling(10s).emit(on_close))
      .reduce(higher, "highest-per-auction")
      .group_by_window()
      .emit(on_close)
      .reduce(higher, "highest-of-all")
      .to_stream()
      .to("highest-bids");
  return builder.build();
}

weir::Topology new_sellers() {
  weir::StreamsBuilder builder;
  const auto persons = builder.stream<Id, Person>("persons").group_by_key();
  const auto auctions =
      builder.stream<Id, Auction>("auctions")
          .map([](const Id& id, const Auction& auction) { return std::pair(auction.seller, id); })
          .group_by_key({.name = "by-seller"});
  persons.cogroup<Activity>(add_person)
      .cogroup(auctions, add_auction)
      .windowed_by(weir::tumbling(10s).emit(on_close))
      .aggregate([] { return Activity(); }, {.store = "activity"})
      .to_stream()
      .filter([](const Activity& done) { return !done.name.empty() && !done.auctions.empty(); })
      .to("new-sellers");
  return builder.build();
}

weir::Topology bidder_sessions() {
  weir::StreamsBuilder builder;
  builder.stream<Id, Bid>("bids")
      .group_by([](const Bid& bid) { return bid.bidder; })
      .windowed_by(weir::session(10s).emit(on_close))
      .count("bids-per-session")
      .to_stream()
      .to("bidder-sessions");
  return builder.build();
}

}  // namespace examples::nexmark
