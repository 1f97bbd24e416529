// Topologies from "in" to "out" around one piece of a user's code.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>
#include <weir/effect.hpp>
#include <weir/streams.hpp>
#include <weir/test_driver.hpp>

#include "support/faults.hpp"
#include "support/topologies.hpp"

namespace weir::testing_support {

using TextProcessor = Processor<Text, Text>;
using TextStream = KStream<Text, Text>;

inline TopologyFactory from_input(const std::function<void(TextStream)>& build) {
  return [build] {
    StreamsBuilder builder;
    build(builder.stream<Text, Text>("in"));
    return builder.build();
  };
}

// The node is named "under-test".
template <class Supplier>
TopologyFactory processing(const Supplier& supplier, const std::vector<AnyStoreSpec>& stores = {}) {
  return from_input(
      [=](const TextStream& in) { in.process(supplier, {stores, "under-test"}).to("out"); });
}

// Each value becomes what `make` returns.
inline TopologyFactory values_from(const std::function<Text()>& make) {
  struct Replacing final : TextProcessor {
    explicit Replacing(std::function<Text()> with) : make(std::move(with)) {}
    void process(const Record& record, Context& context) override {
      context.forward(record.key, make());
    }
    std::function<Text()> make;
  };
  return processing([make] { return Replacing(make); });
}

// Calls `work` on the wall clock.
inline TopologyFactory punctuating(Duration interval, const std::function<void()>& work) {
  struct Punctuating final : TextProcessor {
    Punctuating(Duration every, std::function<void()> does)
        : interval(every), work(std::move(does)) {}
    void init(Context& context) override {
      context.schedule(interval, TimeDomain::wall_clock, [this](Timestamp) { work(); });
    }
    void process(const Record& record, Context& context) override {
      context.forward(record.key, record.value);
    }
    Duration interval;
    std::function<void()> work;
  };
  return processing([=] { return Punctuating(interval, work); });
}

// From 5 to 24 records with three keys, none of them null.
inline std::vector<InputRecord> plain_records(Random& random) {
  std::vector<InputRecord> records(5 + random.below(20));
  Timestamp now = 0;
  for (InputRecord& record : records) {
    now += random.between(0, 4);
    const Text key = std::to_string(random.below(3));
    record = {"in", key, std::to_string(random.below(5)), now};
  }
  return records;
}

// The first failure under the search's faults, under either guarantee; or nothing.
inline Text failure_under_faults(const TopologyFactory& topology,
                                 const std::vector<Property>& also = {Property::deterministic}) {
  for (const Config& config : {exactly_once(), at_least_once()}) {
    const Text failure = first_failure({.topology = topology,
                                        .inputs = plain_records,
                                        .config = config,
                                        .runs = 20,
                                        .checks = {.require = also}});
    if (!failure.empty()) return failure;
  }
  return {};
}

}  // namespace weir::testing_support
