// The README's bug and its fix, for scripts/demo. Both report each delay that is the worst so far
// at its airport.
#include <cstdint>
#include <map>
#include <string>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "../hourly_departures.hpp"

namespace examples {
namespace {

// A task that restarts or moves gets a new processor, which has forgotten the worst delays.
class WorstInMember : public weir::ValueProcessor<std::string, Flight, std::int64_t> {
  void process(const Record& flight, Context& context) override {
    if (flight.value.delay <= worst_[flight.key]) return;
    context.forward(worst_[flight.key] = flight.value.delay);
  }
  std::map<std::string, std::int64_t> worst_;
};

weir::Topology record_delays() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, Flight>("flights")
      .process_values([] { return WorstInMember(); })
      .to("record-delays");
  return builder.build();
}

const weir::KeyValueStoreSpec<std::string, std::int64_t> worst_delays{.name = "worst-delays"};

class WorstInStore : public weir::ValueProcessor<std::string, Flight, std::int64_t> {
  void init(Context& context) override { worst_ = context.store(worst_delays); }
  void process(const Record& flight, Context& context) override {
    if (flight.value.delay <= worst_.get(flight.key).value_or(0)) return;
    worst_.put(flight.key, flight.value.delay);
    context.forward(flight.value.delay);
  }
  weir::KeyValueStore<std::string, std::int64_t> worst_;
};

weir::Topology record_delays_fixed() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, Flight>("flights")
      .process_values([] { return WorstInStore(); }, {.stores = {worst_delays}})
      .to("record-delays");
  return builder.build();
}

const weir::Registration with_bug({.name = "record-delays",
                                   .summary = "Keeps each airport's worst delay in a member",
                                   .topology = record_delays});
const weir::Registration fixed({.name = "record-delays-fixed",
                                .summary = "Keeps each airport's worst delay in a store",
                                .topology = record_delays_fixed});

}  // namespace
}  // namespace examples
