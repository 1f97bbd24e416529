#include "bench/tool/auction_site.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "bench/fields.hpp"

namespace weir::bench {
namespace {

constexpr std::int64_t auctions_per_round = 3;
constexpr std::int64_t bids_per_round = 46;
constexpr std::int64_t events_per_round = 1 + auctions_per_round + bids_per_round;
constexpr std::int64_t active_persons = 1000;
constexpr std::int64_t open_auctions = 100;

// An event's place in the whole stream, which also seeds its choices.
class Slot {
 public:
  Slot(std::int64_t round, std::int64_t place)
      : number_((round * events_per_round) + place), bits_(static_cast<std::uint64_t>(number_)) {}

  std::int64_t time() const { return epoch + (number_ / records_per_millisecond); }
  std::int64_t below(std::int64_t limit) {
    bits_ = mix(bits_);
    return static_cast<std::int64_t>(bits_ % static_cast<std::uint64_t>(limit));
  }
  auto pick(const auto& choices) {
    return choices[static_cast<std::size_t>(below(std::ssize(choices)))];
  }
  // Every hundredth is hot until the next. Otherwise it is one of the `recent` latest.
  std::int64_t hot_or_recent(std::int64_t latest, std::int64_t hot_percent, std::int64_t recent) {
    if (below(100) < hot_percent) return latest / 100 * 100;
    return latest - below(std::min(recent, latest + 1));
  }

 private:
  std::int64_t number_;
  std::uint64_t bits_;
};

std::string id_of(char kind, std::int64_t number) { return kind + std::to_string(number); }

}  // namespace

PersonEvent person_at(std::int64_t index) {
  constexpr std::array first_names{"Ada ", "Brian ", "Chiara ", "Deepak ", "Elinor ", "Farouk "};
  constexpr std::array last_names{"Abrams", "Lindqvist", "Moreno", "Nakamura", "Okafor"};
  constexpr std::array places{std::pair("Salem", "OR"),  std::pair("Boise", "ID"),
                              std::pair("Fresno", "CA"), std::pair("Tacoma", "WA"),
                              std::pair("Tucson", "AZ"), std::pair("Casper", "WY")};
  Slot slot(index, 0);
  std::string name = slot.pick(first_names);
  name += slot.pick(last_names);
  const auto [city, state] = slot.pick(places);
  return {id_of('p', index), slot.time(), std::move(name), city, state};
}

AuctionEvent auction_at(std::int64_t index) {
  const std::int64_t round = index / auctions_per_round;
  Slot slot(round, 1 + (index % auctions_per_round));
  const std::int64_t seller = slot.hot_or_recent(round, 75, active_persons);
  return {id_of('a', index), slot.time(), id_of('p', seller), 10 + slot.below(5)};
}

BidEvent bid_at(std::int64_t index) {
  const std::int64_t round = index / bids_per_round;
  Slot slot(round, 1 + auctions_per_round + (index % bids_per_round));
  const std::int64_t item =
      slot.hot_or_recent(((round + 1) * auctions_per_round) - 1, 50, open_auctions);
  // Some come back much later, and so have several sessions.
  const std::int64_t bidder =
      slot.below(20) == 0 ? slot.below(round + 1) : slot.hot_or_recent(round, 75, active_persons);
  const double digits = 2 + (static_cast<double>(slot.below(60'000)) / 10'000);
  return {id_of('b', index), slot.time(), id_of('a', item), id_of('p', bidder),
          std::llround(std::pow(10, digits))};
}

void person(std::int64_t index, std::int64_t /*keys*/, Generated& out) {
  const PersonEvent made = person_at(index);
  out = {made.id, fields(made.name, made.city, made.state), made.time};
}

void auction(std::int64_t index, std::int64_t /*keys*/, Generated& out) {
  const AuctionEvent made = auction_at(index);
  out = {made.id, fields(made.seller, made.category), made.time};
}

void bid(std::int64_t index, std::int64_t /*keys*/, Generated& out) {
  const BidEvent made = bid_at(index);
  out = {made.id, fields(made.auction, made.bidder, made.price), made.time};
}

}  // namespace weir::bench
