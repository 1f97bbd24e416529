// A mistake that no one version shows: it takes the next.
#include "exhibit.hpp"

namespace gallery {
namespace {

weir::Topology count_visits(bool skips_health_checks, const Text& store) {
  weir::StreamsBuilder builder;
  const auto visits = builder.stream<Text, Text>("visits");
  (skips_health_checks ? visits.filter([](const Text& page) { return page != "/health"; }) : visits)
      .group_by_key()
      .count({.store = store})
      .to_stream()
      .to("visit-counts");
  return builder.build();
}

const weir::Registration before({.name = "shifted-store-before",
                                 .summary = "What ran before shifted-store",
                                 .topology = [] { return count_visits(false, ""); }});

const weir::Registration shifted({.name = "shifted-store",
                                  .summary = "An unnamed store's name shifts when a node is added",
                                  .topology = [] { return count_visits(true, ""); }});

// The name that the state is already under.
const weir::Registration fixed({
    .name = "shifted-store-mended",
    .summary = "Its fix",
    .topology = [] { return count_visits(true, "KSTREAM-AGGREGATE-STATE-STORE-0000000001"); },
});

}  // namespace
}  // namespace gallery
