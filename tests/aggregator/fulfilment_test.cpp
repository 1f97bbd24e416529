#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "aggregator/support.hpp"
#include "format/read.hpp"
#include "order_fulfilment.hpp"
#include "run/scenario_run.hpp"
#include "support/share.hpp"
#include "weir/property.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using examples::Fulfilment;
using examples::FulfilmentSpec;
using examples::OrderEvent;
using Result = Aggregated<Fulfilment>;

FulfilmentSpec timing_out_on(TimeDomain clock) {
  FulfilmentSpec spec = examples::fulfilment_spec();
  spec.timeout.clock = clock;
  return spec;
}

TEST(OrderFulfilment, OnlyGoodsNeedAShipment) {
  const auto complete = examples::fulfilment_spec().complete_when;
  std::set<Text> types{"OrderCreated", "PaymentApproved", "InventoryReserved"};
  EXPECT_TRUE(complete({.types = types, .value = {"e-book"}}));
  EXPECT_FALSE(complete({.types = types, .value = {"lamp"}}));
  types.insert("ShipmentPrepared");
  EXPECT_TRUE(complete({.types = types, .value = {"lamp"}}));
}

TEST(OrderFulfilment, ScenariosHoldWhateverTheSeed) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator("examples/scenarios")) {
    if (!file.path().filename().string().starts_with("order-fulfilment")) continue;
    ++files;
    format::Scenario scenario = format::read_scenario(file);
    for (scenario.seed = 0; scenario.seed < seeds(); ++scenario.seed) {
      const std::optional<checkers::Failure> failure = run::run_scenario(scenario)->failure();
      ASSERT_EQ(failure ? failure->message : "held", "held") << file << ", seed " << scenario.seed;
    }
  }
  EXPECT_GE(files, 9);
}

TEST(OrderFulfilment, OnAQuietInputStreamTimeStallsWhereTheWallClockFires) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    for (const TimeDomain clock : {TimeDomain::stream_time, TimeDomain::wall_clock}) {
      TopologyTestDriver driver(examples::order_fulfilment(timing_out_on(clock)), {.seed = seed});
      const auto events = driver.input<Text, OrderEvent>("order-events");
      const auto timeouts = driver.output<Text, Result>("order-timeouts");
      events.pipe("e1", OrderEvent{"e1", "o1", "OrderCreated", "lamp"});
      driver.advance_wall_clock(1h);
      if (clock == TimeDomain::stream_time) {
        ASSERT_THAT(timeouts.read(), IsEmpty()) << seed;
        events.pipe("e2", OrderEvent{"e2", "o2", "OrderCreated", "lamp"});
      }
      const Result partial{
          ResultKind::timeout, GroupStatus::timed_out, 1, {"lamp", {"OrderCreated"}}};
      ASSERT_THAT(timeouts.read(), ElementsAre(IsRecord("o1", partial))) << seed;
    }
  }
}

// What the events of an order allow its ending to be. It shares no code with the example.
GroupStatus ending_for(const std::set<Text>& steps, const Text& product) {
  if (steps.contains("PaymentRejected")) return GroupStatus::failed;
  const bool has_all = steps.contains("OrderCreated") && steps.contains("PaymentApproved") &&
                       steps.contains("InventoryReserved") &&
                       (product == "e-book" || steps.contains("ShipmentPrepared"));
  return has_all ? GroupStatus::completed : GroupStatus::timed_out;
}

std::map<Text, std::vector<Result>> results_in(const FinishedRun& run,
                                               std::initializer_list<const char*> topics) {
  std::map<Text, std::vector<Result>> results;
  for (const char* topic : topics) {
    for (const auto& record : run.output<Text, Result>(topic))
      results[record.key.value_or("")].push_back(record.value.value_or(Result()));
  }
  return results;
}

// An order has at most one event of each type, though that may come several times.
std::map<Text, std::set<Text>> steps_sent(const FinishedRun& run) {
  std::map<Text, std::set<Text>> steps;
  for (const auto& record : run.input<Text, OrderEvent>("order-events")) {
    const OrderEvent event = record.value.value_or(OrderEvent());
    steps[event.order].insert(event.type);
  }
  return steps;
}

void each_order_ends_once(const FinishedRun& run) {
  auto endings = results_in(run, {"orders-finalized", "order-timeouts"});
  auto corrections = results_in(run, {"order-corrections"});
  const auto sent = steps_sent(run);
  for (const auto& [order, steps] : sent) {
    ASSERT_EQ(endings[order].size(), 1U) << order;
    const Result& ending = endings[order].front();
    EXPECT_EQ(ending.status, ending_for(ending.value.steps, ending.value.product)) << order;
    // Each event counts once: in the result, or else in a correction.
    EXPECT_EQ(ending.count + std::ssize(corrections[order]), std::ssize(steps)) << order;
    EXPECT_EQ((corrections[order].empty() ? ending : corrections[order].back()).value.steps, steps);
  }
  EXPECT_EQ(endings.size(), sent.size());
}

PropertyTest property(const FulfilmentSpec& spec, const char* guarantee) {
  const Events orders = scripted([](Script& script) {
    Random random(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    for (const InputRecord& record : examples::random_order_events(random)) {
      const auto event = nlohmann::json::parse(record.value.value_or("")).get<OrderEvent>();
      script.add<Text, OrderEvent>(record.topic, {record.key, event, random.between(0, 900'000)});
    }
  });
  return {.topology = [spec] { return examples::order_fulfilment(spec); },
          .inputs = {orders},
          .config = {{"processing.guarantee", guarantee}},
          .invariant = each_order_ends_once,
          .final_wait = 11min,
          .runs = 200 / testing_support::share};
}

TEST(OrderFulfilment, EachOrderEndsExactlyOnce) {
  expect_holds(property(examples::fulfilment_spec(), "exactly_once_v2"));
}

TEST(OrderFulfilment, EachOrderEndsExactlyOnceOnStreamTimeOnceThatMoves) {
  PropertyTest test = property(timing_out_on(TimeDomain::stream_time), "exactly_once_v2");
  test.final_wait = 0ms;
  test.close_windows = true;
  expect_holds(test);
}

// Outputs and state are committed together, so the events' ids absorb input that is read again.
TEST(OrderFulfilment, EachOrderEndsExactlyOnceUnderAtLeastOnceToo) {
  expect_holds(property(examples::fulfilment_spec(), "at_least_once"));
}

void expect_short_counterexample(PropertyTest test) {
  const std::filesystem::path folder = TempDir() + "weir-aggregator-" + std::to_string(getpid());
  test.folder = folder.string();
  test.runs = 2000;
  const PropertyResult result = search(test);
  ASSERT_EQ(result.failed, "invariant") << result.report;
  const auto steps = nlohmann::json::parse(std::ifstream(result.counterexample)).at("steps").size();
  std::filesystem::remove_all(folder);
  std::cout << "found in run " << result.runs << ", and shrunk to " << steps << " steps\n";
  EXPECT_LE(steps, 8U) << result.report;
}

TEST(OrderFulfilmentMistake, StreamTimeLeavesTheLastOrdersOpen) {
  expect_short_counterexample(property(timing_out_on(TimeDomain::stream_time), "exactly_once_v2"));
}

TEST(OrderFulfilmentMistake, AShortRetentionLetsAStragglerOpenANewGroup) {
  FulfilmentSpec spec = examples::fulfilment_spec();
  spec.retention.after = 1s;
  expect_short_counterexample(property(spec, "exactly_once_v2"));
}

TEST(OrderFulfilmentMistake, WithoutIdsADuplicateCounts) {
  FulfilmentSpec spec = examples::fulfilment_spec();
  spec.event_id = {};
  expect_short_counterexample(property(spec, "exactly_once_v2"));
}

}  // namespace
}  // namespace weir
