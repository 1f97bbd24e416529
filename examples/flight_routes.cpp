// Flights joined to the airports at both of their ends. A global table can be looked up by any key,
// so neither join moves a flight.
#include <array>
#include <optional>
#include <string>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "hourly_departures.hpp"

namespace examples {
namespace {

struct Airport {
  std::string city;
  std::string state;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Airport, city, state)

struct Route {
  std::string from;
  std::string to;
  int miles = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Route, from, to, miles)

std::string place_of(const Airport& airport) { return airport.city + ", " + airport.state; }

weir::Topology flight_routes() {
  weir::StreamsBuilder builder;
  const auto airports =
      builder.global_table<std::string, Airport>("airports", {}, {.store = "airports"});
  builder.stream<std::string, Flight>("flights")
      .join(
          airports, [](const std::string& origin, const Flight&) { return origin; },
          [](const Flight& flight, const Airport& origin) {
            return Route{place_of(origin), flight.to, flight.miles};
          })
      // A destination that is not listed keeps its code.
      .left_join(
          airports, [](const Route& route) { return route.to; },
          [](Route route, const std::optional<Airport>& destination) {
            if (destination) route.to = place_of(*destination);
            return route;
          })
      .to("flight-routes");
  return builder.build();
}

std::vector<weir::InputRecord> random_flights_and_airports(weir::Random& random) {
  constexpr std::array codes = {"LAX", "ORD", "PHX", "SEA"};
  std::vector<weir::InputRecord> records(5 + random.below(36));
  for (weir::InputRecord& record : records) {
    record = {.topic = random.one_in(3) ? "airports" : "flights", .key = random.pick(codes)};
    record.value = record.topic == "flights"
                       ? weir::default_serde<Flight>().serialize({.to = random.pick(codes)})
                       : weir::default_serde<Airport>().serialize({random.pick(codes), "US"});
  }
  return records;
}

const weir::Registration flight_routes_registration({
    .name = "flight-routes",
    .summary = "Flights joined to their airports",
    .topology = flight_routes,
    .inputs = random_flights_and_airports,
});

}  // namespace
}  // namespace examples
