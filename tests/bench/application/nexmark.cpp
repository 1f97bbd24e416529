// The queries of examples/nexmark.cpp, on its types, in a form that Kafka Streams also gets right
// on a backlog: with a grace period, and sending updates. java/Nexmark.java has the same
// topologies.
#include "bench/application/nexmark.hpp"

#include <stdexcept>

#include "bench/fields.hpp"
#include "bench/terms.hpp"
#include "examples/nexmark.hpp"
#include "weir/streams.hpp"

namespace weir::bench {
namespace {

using examples::nexmark::Activity;
using examples::nexmark::Auction;
using examples::nexmark::Bid;
using examples::nexmark::Id;
using examples::nexmark::Person;
using examples::nexmark::Top;

template <class T>
Serde<T> binary_serde(auto write, auto read) {
  return {write, [read](BytesView bytes) { return read(FieldReader(bytes)); }};
}

}  // namespace
}  // namespace weir::bench

// These take the place of the examples' JSON, whose cost would be that of two JSON libraries.
namespace weir {

template <>
struct DefaultSerde<bench::Person> {
  static Serde<bench::Person> get() {
    return bench::binary_serde<bench::Person>(
        [](const bench::Person& person, Bytes& out) {
          bench::append_fields(out, person.name, person.city, person.state);
        },
        [](bench::FieldReader in) { return bench::Person{in.text(), in.text(), in.text()}; });
  }
};

template <>
struct DefaultSerde<bench::Auction> {
  static Serde<bench::Auction> get() {
    return bench::binary_serde<bench::Auction>(
        [](const bench::Auction& auction, Bytes& out) {
          bench::append_fields(out, auction.seller, auction.category);
        },
        [](bench::FieldReader in) {
          return bench::Auction{in.text(), static_cast<int>(in.number())};
        });
  }
};

template <>
struct DefaultSerde<bench::Bid> {
  static Serde<bench::Bid> get() {
    return bench::binary_serde<bench::Bid>(
        [](const bench::Bid& bid, Bytes& out) {
          bench::append_fields(out, bid.auction, bid.bidder, bid.price);
        },
        [](bench::FieldReader in) { return bench::Bid{in.text(), in.text(), in.number()}; });
  }
};

template <>
struct DefaultSerde<bench::Top> {
  static Serde<bench::Top> get() {
    return bench::binary_serde<bench::Top>(
        [](const bench::Top& top, Bytes& out) { bench::append_fields(out, top.score, top.ids); },
        [](bench::FieldReader in) { return bench::Top{in.number(), in.texts()}; });
  }
};

template <>
struct DefaultSerde<bench::Activity> {
  static Serde<bench::Activity> get() {
    return bench::binary_serde<bench::Activity>(
        [](const bench::Activity& activity, Bytes& out) {
          bench::append_fields(out, activity.name, activity.auctions);
        },
        [](bench::FieldReader in) { return bench::Activity{in.text(), in.texts()}; });
  }
};

}  // namespace weir

namespace weir::bench {
namespace {

Top higher(Top top, const Top& other) {
  if (other.score > top.score) return other;
  if (other.score == top.score) top.ids.insert(other.ids.begin(), other.ids.end());
  return top;
}

class NexmarkQueries {
 public:
  NexmarkQueries(const Job& job, Countdown& calls) : job_(job), calls_(calls) {}

  Topology build() {
    const std::string& name = job_.at("bench.workload");
    const std::string& output = job_.at("bench.output");
    if (name == "nexmark/q3") {
      local_items().to(output);
    } else if (name == "nexmark/q5") {
      hot_items().to(output);
    } else if (name == "nexmark/q7") {
      highest_bids().to(output);
    } else if (name == "nexmark/q8") {
      new_sellers().to(output);
    } else if (name == "nexmark/q11") {
      bidder_sessions().to(output);
    } else {
      throw std::invalid_argument("unknown workload " + name);
    }
    return builder_.build();
  }

 private:
  template <class Event>
  KStream<Id, Event> input() {
    return builder_.stream<Id, Event>(job_.at("bench.input"))
        .peek([&calls = calls_](const Id&, const Event&) { calls.count(); });
  }

  KStream<Id, Person> persons() { return builder_.stream<Id, Person>(job_.at("bench.table")); }

  // A score only ever rises, so the best of all updates is the best of the final values.
  static KStream<std::int64_t, Top> best_by_window(const KStream<std::int64_t, Top>& updates) {
    return updates.group_by_key({.name = "by-window"}).reduce(higher, "best").to_stream();
  }

  KStream<Id, Person> local_items() {
    const auto locals =
        persons()
            .filter([](const Person& person) {
              return person.state == "OR" || person.state == "ID" || person.state == "CA";
            })
            .to_table({.store = "persons"});
    return input<Auction>()
        .filter([](const Auction& auction) { return auction.category == 10; })
        .to_table({.store = "auctions"})
        .join(
            locals, [](const Auction& auction) { return auction.seller; },
            [](const Auction&, const Person& seller) { return seller; }, {.name = "by-seller"})
        .to_stream();
  }

  KStream<std::int64_t, Top> hot_items() {
    return best_by_window(
        input<Bid>()
            .group_by([](const Bid& bid) { return bid.auction; }, {.name = "by-auction"})
            .windowed_by(hopping(nexmark_period, nexmark_hop).grace(nexmark_grace))
            .count("bids")
            .to_stream()
            .map([](const Windowed<Id>& auction, std::int64_t bids) {
              return std::pair(auction.window.start, Top{bids, {auction.key}});
            }));
  }

  KStream<std::int64_t, Top> highest_bids() {
    return best_by_window(input<Bid>()
                              .map([](const Id& id, const Bid& bid) {
                                return std::pair(bid.auction, Top{bid.price, {id}});
                              })
                              .group_by_key({.name = "by-auction"})
                              .windowed_by(tumbling(nexmark_period).grace(nexmark_grace))
                              .reduce(higher, "highest")
                              .to_stream()
                              .select_key([](const Windowed<Id>& auction, const Top&) {
                                return auction.window.start;
                              }));
  }

  KStream<Windowed<Id>, Activity> new_sellers() {
    const auto auctions =
        input<Auction>()
            .map([](const Id& id, const Auction& auction) { return std::pair(auction.seller, id); })
            .group_by_key({.name = "by-seller"});
    return persons()
        .group_by_key()
        .cogroup<Activity>([](const Id&, const Person& person, Activity activity) {
          activity.name = person.name;
          return activity;
        })
        .cogroup(auctions,
                 [](const Id&, const Id& auction, Activity activity) {
                   activity.auctions.insert(auction);
                   return activity;
                 })
        .windowed_by(tumbling(nexmark_period).grace(nexmark_grace))
        .aggregate([] { return Activity(); }, {.store = "activity"})
        .to_stream()
        .filter([](const Activity& done) { return !done.name.empty() && !done.auctions.empty(); });
  }

  KStream<Windowed<Id>, std::int64_t> bidder_sessions() {
    return input<Bid>()
        .group_by([](const Bid& bid) { return bid.bidder; }, {.name = "by-bidder"})
        .windowed_by(session(nexmark_period).grace(nexmark_grace))
        .count("bids")
        .to_stream();
  }

  const Job& job_;
  Countdown& calls_;
  StreamsBuilder builder_;
};

}  // namespace

Topology build_nexmark_query(const Job& job, Countdown& calls) {
  return NexmarkQueries(job, calls).build();
}

}  // namespace weir::bench
