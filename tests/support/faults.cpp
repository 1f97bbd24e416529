#include "support/faults.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>

#include "format/read.hpp"
#include "format/registry.hpp"
#include "search/fault_schedule.hpp"
#include "support/share.hpp"

namespace weir::testing_support {

Text first_failure(const FaultTest& test) {
  format::Scenario base = format::scenario_for({.name = "under-test",
                                                .topology = test.topology,
                                                .config = test.config,
                                                .checks = test.checks});
  base.only().instances = 3;
  base.only().config = exactly_once();
  for (auto& [name, topic] : base.topics)
    topic.partitions = test.partitions.contains(name) ? test.partitions.at(name) : 3;

  const char* asked = std::getenv("WEIR_FAULT_RUNS");
  const std::uint64_t runs = asked == nullptr ? test.runs / share : std::stoull(asked);
  for (base.seed = 0; base.seed < runs && !::testing::Test::HasFailure(); ++base.seed) {
    SCOPED_TRACE("seed " + std::to_string(base.seed));
    Random random(base.seed);
    base.only().config.set("statestore.cache.max.bytes",
                           random.pick(std::array{"0", "400", "1000000"}));
    base.only().config.set("num.stream.threads", random.one_in(4) ? "2" : "1");
    base.only().config.set("num.standby.replicas", random.one_in(4) ? "1" : "0");
    for (const auto& [name, value] : test.config.properties()) base.only().config.set(name, value);
    const std::vector<InputRecord> records = test.inputs(random);
    process::TrialRun trial_run(base);
    searching::play_fault_schedule(trial_run, records, random);
    trial_run.finish();
    if (const std::optional<checkers::Failure>& failure = trial_run.run().failure())
      return failure->property + ": " + failure->message + ", with seed " +
             std::to_string(base.seed);
    RunInput produced{.records = records};
    for (const format::Step& step : trial_run.scenario().steps) {
      const auto* produce = std::get_if<step::Produce>(&step.action);
      if (produce != nullptr && !produce->aborted) produced.backlogs.push_back(produce->records);
    }
    if (test.check) test.check(trial_run.applications()[0], produced);
  }
  return {};
}

Inputs nasty_records(std::vector<Text> topics) {
  return [topics = std::move(topics)](Random& random) {
    std::vector<InputRecord> records(5 + random.below(36));
    Timestamp now = 0;
    for (InputRecord& record : records) {
      now += random.between(0, 4);
      record = {.topic = random.pick(topics),
                .timestamp = std::max<Timestamp>(0, now - random.between(0, 12))};
      if (!random.one_in(12)) record.key = std::to_string(random.below(4));
      if (!random.one_in(6)) record.value = std::to_string(random.below(5));
      if (random.one_in(5)) record.headers = {{"h", record.value}};
    }
    return records;
  };
}

}  // namespace weir::testing_support
