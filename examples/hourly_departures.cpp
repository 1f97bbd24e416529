#include "hourly_departures.hpp"

#include <array>
#include <chrono>
#include <vector>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace examples {
namespace {

using namespace std::chrono_literals;

// How long after its time a flight is reported: mostly at once, sometimes after its window closed.
weir::Duration random_delay(weir::Random& random) {
  if (random.one_in(8)) return random.between(6, 30) * 5min;
  if (random.one_in(4)) return random.between(1, 5) * 5min;
  return 0min;
}

std::vector<weir::InputRecord> random_flights(weir::Random& random) {
  constexpr std::array airports = {"LAX", "ORD", "PHX", "SEA"};
  constexpr weir::Duration start = std::chrono::sys_days(2001y / 1 / 1).time_since_epoch();
  const weir::Serde<Flight> serde = weir::default_serde<Flight>();

  std::vector<weir::InputRecord> records(5 + random.below(56));
  weir::Duration now = start;
  for (weir::InputRecord& record : records) {
    // Coarse steps give equal timestamps, and often land just where a window ends or closes.
    now += random.between(0, 3) * 10min;
    const weir::Duration delay = random_delay(random);
    const weir::Duration just_before = random.one_in(6) ? 1ms : 0ms;

    Flight flight{.delay = static_cast<int>(delay / 1min)};
    flight.to = random.pick(airports);
    flight.miles = static_cast<int>(random.between(100, 2500));
    record = {.topic = "flights",
              .key = random.pick(airports),
              .value = serde.serialize(flight),
              .timestamp = (now - delay - just_before).count()};
  }
  return records;
}

const weir::Registration hourly_departures_registration({
    .name = "hourly-departures",
    .summary = "One final count of flights for each airport and hour",
    .topology = hourly_departures,
    .inputs = random_flights,
});

}  // namespace

weir::Topology hourly_departures() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, Flight>("flights")
      .group_by_key()
      .windowed_by(weir::tumbling(1h).grace(30min))
      .count("departures")
      .suppress(weir::until_window_closes().named("final").max_records(100'000))
      .to_stream()
      .to("hourly-departures");
  return builder.build();
}

}  // namespace examples
