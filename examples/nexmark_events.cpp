#include "nexmark_events.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace examples::nexmark {
namespace {

class Site {
 public:
  explicit Site(weir::Random& random) : random_(random) {}

  weir::InputRecord next_event() {
    // Half seconds give equal timestamps, and often land where a window ends. A lull ends sessions.
    now_ += 500 * random_.between(0, random_.one_in(25) ? 30 : 1);
    const std::size_t kind = random_.below(6);
    if (kind == 0) return event("persons", "p" + std::to_string(persons_++), any_person());
    if (kind == 1) return event("auctions", "a" + std::to_string(auctions_++), any_auction());
    return event("bids", "b" + std::to_string(bids_++), any_bid());
  }

 private:
  weir::InputRecord event(std::string topic, Id id, const nlohmann::json& value) const {
    return {std::move(topic), std::move(id), value.dump(), now_};
  }

  // One of the latest four, or the next: its own event may still be on its way.
  Id recent(const char* prefix, std::int64_t count) {
    return prefix + std::to_string(random_.between(std::max<std::int64_t>(count - 4, 0), count));
  }

  Person any_person() {
    const auto [city, state] = random_.pick(
        std::array{std::pair("Salem", "OR"), std::pair("Boise", "ID"), std::pair("Fresno", "CA"),
                   std::pair("Tacoma", "WA"), std::pair("Tucson", "AZ")});
    return {random_.pick(std::array{"Ada", "Bob", "Cy", "Di"}), city, state};
  }

  Auction any_auction() { return {recent("p", persons_), random_.pick(std::array{10, 10, 11})}; }

  // Few prices, so that bids tie.
  Bid any_bid() {
    return {recent("a", auctions_), recent("p", persons_), 100 * random_.between(1, 12)};
  }

  weir::Random& random_;
  weir::Timestamp now_ = 0;
  std::int64_t persons_ = 0;
  std::int64_t auctions_ = 0;
  std::int64_t bids_ = 0;
};

}  // namespace

std::vector<weir::InputRecord> random_events(weir::Random& random,
                                             const std::set<std::string>& topics,
                                             std::size_t count) {
  Site site(random);
  std::vector<weir::InputRecord> events;
  while (events.size() < count) {
    weir::InputRecord event = site.next_event();
    if (topics.contains(event.topic)) events.push_back(std::move(event));
  }
  return events;
}

}  // namespace examples::nexmark
