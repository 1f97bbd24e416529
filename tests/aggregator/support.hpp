// An Aggregator of letters. An event is its type, which is one letter, and its id: "a1". A group's
// value is its events in a row.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "weir/aggregator.hpp"
#include "weir/matchers.hpp"
#include "weir/streams.hpp"

namespace weir::testing_support {

using namespace std::chrono_literals;
using Text = std::string;
using Letters = AggregatorSpec<Text, Text>;
using OfLetters = Condition<Text>;

// Completes with an a and a b, and fails with an x.
inline Letters letters(TimeDomain clock) {
  return {.name = "letters",
          .combine = [](Text& all, const Text& event) { all += event; },
          .event_id = [](const Text& event) { return event.substr(1); },
          .event_type = [](const Text& event) { return event.substr(0, 1); },
          .complete_when = OfLetters::all_of({"a", "b"}),
          .fail_when = OfLetters::marker("x"),
          .timeout = {1min, Since::first_event, clock},
          .retention = {1h, clock}};
}

// Each result goes to "out" as "<key> <kind> <status> <value>".
inline void tell(const AggregatorResults<Text, Text>& results) {
  results.merged()
      .map_values([](const Text& key, const Aggregated<Text>& result) {
        return key + " " + Text(to_string(result.kind)) + " " + Text(to_string(result.status)) +
               " " + result.value;
      })
      .to("out");
}

inline TopologyFactory topology_of(const Letters& spec, int repartitions = 0) {
  return [=] {
    StreamsBuilder builder;
    KStream<Text, Text> events = builder.stream<Text, Text>("in");
    for (int hop = 0; hop < repartitions; ++hop)
      events = events.repartition({.name = "hop" + std::to_string(hop)});
    tell(aggregator(events, spec));
    return builder.build();
  };
}

inline std::vector<Text> told(const TopologyTestDriver& driver) {
  std::vector<Text> lines;
  for (const auto& record : driver.output<Text, Text>("out").read())
    lines.push_back(record.value.value_or("null"));
  return lines;
}

// Over all of the instance's tasks.
inline double metric(const TopologyTestDriver& driver, const Text& name, int instance = 0) {
  double sum = 0;
  for (const Metric& each : driver.metrics(instance)) sum += each.name == name ? each.value : 0;
  return sum;
}

inline std::uint64_t seeds() {
  const char* asked = std::getenv("WEIR_RUNS");
  return asked == nullptr ? 20 : std::stoull(asked);
}

}  // namespace weir::testing_support
