// Several applications on one cluster: by driver, as a file, and under the search.
#include <gmock/gmock.h>

#include <cctype>

#include "contract/scratch_directory.hpp"
#include "format/read.hpp"
#include "format/write.hpp"
#include "run/scenario_run.hpp"
#include "support/errors.hpp"
#include "support/lone_application.hpp"
#include "support/rig.hpp"
#include "support/share.hpp"
#include "weir/property.hpp"
#include "weir/save_scenario.hpp"

namespace weir::testing_support {
namespace {

using testing::HasSubstr;
using testing::Optional;
using Counts = std::map<Text, std::int64_t>;

TopologyFactory copying(const Text& from, const Text& to) {
  return topology_of([=](StreamsBuilder& builder) { builder.stream<Text, Text>(from).to(to); });
}

// Sends each order on under its customer's name, which is its value.
Topology by_customer() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("orders")
      .select_key([](const Text&, const Text& customer) { return customer; })
      .to("sales");
  return builder.build();
}

Topology counting_sales() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("sales").group_by_key().count("counts").to_stream().to("totals");
  return builder.build();
}

Config named(const Text& id, const Text& guarantee = "exactly_once_v2") {
  return {{"application.id", id}, {"processing.guarantee", guarantee}};
}

TEST(SeveralApplications, FeedEachOtherAndFailApart) {
  ClusterDriver shop(by_customer, {.partitions = 2, .instances = 2, .config = named("shop")});
  ClusterDriver billing = shop.add_application(counting_sales, {.config = named("billing")});
  const auto orders = shop.input<Text, Text>("orders");

  orders.pipe("o1", "ada");
  billing.crash(0, {.disk = DiskFate::lost});
  orders.pipe("o2", "ada");
  orders.pipe("o3", "bob");
  EXPECT_EQ((shop.output<Text, Text>("sales").read().size()), 3);
  EXPECT_EQ((billing.output<Text, std::int64_t>("totals").table()), (Counts{{"ada", 1}}));

  billing.start(0);
  EXPECT_EQ((billing.store<Text, std::int64_t>("counts").table()),
            (Counts{{"ada", 2}, {"bob", 1}}));
  EXPECT_EQ(billing.owner_of("sales", 1), 0);
  EXPECT_EQ(shop.violation(), std::nullopt);
}

TEST(SeveralApplications, AbortedOutputOfOneNeverReachesTheOther) {
  ClusterDriver shop(by_customer, {.instances = 2, .config = named("shop")});
  ClusterDriver billing = shop.add_application(counting_sales, {.config = named("billing")});

  shop.crash(shop.owner_of("orders", 0), {.at = FaultPoint::before_commit});
  shop.input<Text, Text>("orders").pipe("o1", "ada");

  EXPECT_EQ((billing.output<Text, std::int64_t>("totals").table()), (Counts{{"ada", 1}}));
  EXPECT_EQ(billing.violation(), std::nullopt);
}

TEST(SeveralApplications, CanWriteOneTopic) {
  ClusterDriver left(copying("left", "both"), {.config = named("left")});
  ClusterDriver right = left.add_application(copying("right", "both"), {.config = named("right")});
  left.input<Text, Text>("left").pipe("k", "1");
  right.input<Text, Text>("right").pipe("k", "2");

  EXPECT_EQ((left.output<Text, Text>("both").read().size()), 2);
  EXPECT_EQ(left.violation(), std::nullopt);
}

TEST(SeveralApplications, OutputIsInputAlsoAtOffsetsThatATruncationFreed) {
  ClusterDriver shop(by_customer, {.config = named("shop")});
  ClusterDriver billing = shop.add_application(
      counting_sales, {.config = named("billing").set("auto.offset.reset", "earliest")});
  const auto orders = shop.input<Text, Text>("orders");
  billing.stop(0);
  orders.pipe("o1", "ada");
  shop.truncate("sales", 0, 0);
  orders.pipe("o2", "bob");

  const auto& inputs = application_of(billing).journal().inputs;
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_EQ(inputs.back().log->at(inputs.back().offset).record.key, "bob");
}

TEST(SeveralApplications, AViolationNamesItsApplication) {
  const TopologyFactory numbering = topology_of([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("sales")
        .map_values(
            [seen = std::make_shared<int>()](const Text&) { return std::to_string(++*seen); })
        .to("numbered");
  });
  ClusterDriver shop(by_customer, {.config = named("shop")});
  ClusterDriver billing = shop.add_application(numbering, {.config = named("billing")});
  shop.input<Text, Text>("orders").pipe("o1", "ada");
  billing.crash(0);
  billing.start(0);
  shop.input<Text, Text>("orders").pipe("o2", "ada");

  EXPECT_THAT(shop.violation(), Optional(HasSubstr("exactly_once: billing: ")));
}

TEST(SeveralApplications, ACycleThroughBothIsALivelock) {
  const Text file = R"({"format": 1, "applications": [
    {"id": "ping", "topology": [{"op": "stream", "topic": "a"}, {"op": "to", "topic": "b"}]},
    {"id": "pong", "topology": [{"op": "stream", "topic": "b"}, {"op": "to", "topic": "a"}]}],
    "steps": [{"produce": {"topic": "a", "key": "k", "value": 1}}]})";
  const format::Scenario scenario = format::parse_scenario(file, {});
  const auto failure = run::run_scenario(scenario, {.livelock_threshold = 10'000})->failure();

  ASSERT_TRUE(failure.has_value());
  EXPECT_THAT(failure.value_or(checkers::Failure()).message, HasSubstr("feed its own input"));
}

TEST(SeveralApplications, MistakesInSettingThemUpAreNamed) {
  ClusterDriver shop(by_customer, {.partitions = 2});
  const auto refusal_of = [&](const DriverOptions& options) {
    return message_of<Error>([&] { shop.add_application(counting_sales, options); });
  };
  EXPECT_THAT(refusal_of({}), HasSubstr("two applications have the application.id 'app'"));
  EXPECT_THAT(refusal_of({.topic_partitions = {{"sales", 3}}, .config = named("billing")}),
              HasSubstr("'sales', which an earlier application has made"));
  EXPECT_THAT(refusal_of({.config = named("billing"), .seed = 7}), HasSubstr("one seed"));
  EXPECT_THAT(message_of<Error>([&] { shop.start(-1); }), HasSubstr("no instance -1"));
  shop.rebalance();
  EXPECT_THAT(refusal_of({.config = named("billing")}), HasSubstr("before the first step"));
}

TEST(SeveralApplications, AFaultThatCannotBeInjectedNamesItsApplication) {
  ClusterDriver shop(by_customer, {.config = named("shop")});
  ClusterDriver billing = shop.add_application(counting_sales, {.config = named("billing")});
  EXPECT_THAT(message_of<Error>([&] { billing.crash(1); }), HasSubstr("billing: instance 1"));

  billing.fill_disk(0);
  EXPECT_THAT(shop.violation(), Optional(HasSubstr("billing: steps[")));
  EXPECT_THAT(shop.violation(), Optional(HasSubstr("never made such a call")));
}

TEST(SeveralApplications, ASavedFileRunsAsItsDriversDid) {
  ClusterDriver shop(by_customer, {.partitions = 2, .config = named("shop"), .seed = 5});
  ClusterDriver billing =
      shop.add_application(counting_sales, {.instances = 2, .config = named("billing")});
  billing.crash(billing.owner_of("sales", 0), {.at = FaultPoint::after_commit});
  shop.input<Text, Text>("orders").pipe_all(
      {{"o1", "ada"}, {"o2", "bob"}, {"o3", "cy"}, {"o4", "di"}});
  shop.skew_clock(0, 1s);
  EXPECT_EQ((billing.output<Text, std::int64_t>("totals").read().size()), 4);

  const contract::ScratchDirectory scratch;
  const Text path = scratch.path() / "saved.json";
  EXPECT_THAT(message_of<Error>([&] { save_scenario(shop, "shop", path); }), HasSubstr("has 2"));
  save_scenario(billing, {"by-customer", "counting"}, path);
  format::Scenario like = format::scenario_for({.topology = by_customer, .config = named("shop")});
  add_application(like, {.topology = counting_sales, .config = named("billing")});
  const format::Scenario saved = format::read_scenario(path, &like);
  const auto replayed = run::run_scenario(saved);

  EXPECT_FALSE(replayed->failure().has_value());
  EXPECT_EQ(replayed->world().trace_hash(), application_of(shop).world().trace_hash());
}

// Each customer's total is the number of their orders.
PropertyTest shop_and_billing(const Text& shops_guarantee) {
  return {.topology = by_customer,
          .inputs = {events("orders", names("o"), rc::gen::element<Text>("ada", "bob", "cy"))},
          .config = named("shop", shops_guarantee),
          .invariant =
              [](const FinishedRun& run) {
                Counts ordered;
                for (const auto& order : run.input<Text, Text>("orders"))
                  ++ordered[order.value.value_or("")];
                EXPECT_EQ((run.table<Text, std::int64_t>("totals")), ordered);
                EXPECT_EQ((run.application("billing").store<Text, std::int64_t>("counts")),
                          ordered);
              },
          .other_applications = {{.topology = counting_sales, .config = named("billing")}}};
}

TEST(SeveralApplications, HoldUnderTheSearch) {
  PropertyTest test = shop_and_billing("exactly_once_v2");
  test.runs = 400 / share;
  expect_holds(test);
}

TEST(SeveralApplications, ProducersCanNameTheInputOfAnyOfThem) {
  PropertyTest test = shop_and_billing("exactly_once_v2");
  test.runs = 5;
  test.other_applications.push_back({.topology = copying("notes", "log"), .config = named("log")});
  test.producers = {{"notes", ProducerKind::librdkafka}};
  expect_holds(test);

  test.producers = {{"totals", ProducerKind::librdkafka}};
  EXPECT_THAT(message_of<Error>([&] { search(test); }), HasSubstr("no such input topic"));
}

TEST(SeveralApplications, TheSearchFindsThatOnesRepeatIsCountedByTheOther) {
  const contract::ScratchDirectory scratch;
  PropertyTest test = shop_and_billing("at_least_once");
  test.runs = 2'000;
  test.folder = scratch.path();
  const PropertyResult found = search(test);

  EXPECT_EQ(found.failed, "invariant");
  EXPECT_THAT(found.report, HasSubstr("shop: instance 0"));
  EXPECT_THAT(found.report, HasSubstr("to 1 records"));
  EXPECT_EQ(search(test).runs, 0);
}

}  // namespace
}  // namespace weir::testing_support
