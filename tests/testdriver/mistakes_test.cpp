// The properties that judge a topology and not the engine. Each fails on its mistake, and holds on
// what is merely unusual.
#include <unordered_set>
#include <weir/effect.hpp>
#include <weir/json.hpp>
#include <weir/matchers.hpp>
#include <weir/streams.hpp>

#include "support/errors.hpp"
#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Text = std::string;
using Records = std::vector<NewRecord<Text, Text>>;

TopologyFactory built(const std::function<void(StreamsBuilder&)>& build) {
  return [build] {
    StreamsBuilder builder;
    build(builder);
    return builder.build();
  };
}

Text verdict(const TopologyFactory& topology, const DriverOptions& options,
             const Records& records) {
  ClusterDriver cluster(topology, options);
  for (const auto& record : records) cluster.input<Text, Text>("in").pipe_all({record});
  return cluster.violation().value_or("held");
}

const Records one_key_in_two_partitions{{"a", "v", 1, {}, 0}, {"a", "v", 2, {}, 1}};

TEST(KeyOwnership, SeesAKeyInTwoTasksUnlessThatIsWaived) {
  EXPECT_THAT(
      verdict(counts, {.partitions = 2}, one_key_in_two_partitions),
      StartsWith(
          R"(key_ownership: key "a" of store 'counts' is written by task 0_0 and by task 0_1)"));
  EXPECT_EQ(verdict(counts, {.partitions = 2, .checks = {.waive_key_ownership = {"counts"}}},
                    one_key_in_two_partitions),
            "held");
}

TEST(KeyOwnership, SeesJoinedTopicsWithTwoPartitioners) {
  const TopologyFactory join = built([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .join(builder.table<Text, Text>("rows"), std::plus<>())
        .to("out");
  });
  for (const ProducerKind producer : {ProducerKind::java, ProducerKind::librdkafka}) {
    TopologyTestDriver driver(join, {.partitions = 2, .producers = {{"in", producer}}});
    for (const char* topic : {"rows", "in"}) {
      for (const char* key : {"a", "b", "c", "d", "e", "f"})
        driver.input<Text, Text>(topic).pipe(key, "v");
    }
    EXPECT_EQ(driver.violation().value_or("").find("miss each other") != Text::npos,
              producer == ProducerKind::librdkafka);
  }
}

TEST(Serde, SeesAValueThatDoesNotComeBackUnlessThatIsWaived) {
  const TopologyFactory clipping = built([](StreamsBuilder& builder) {
    const Serde<Text> clip([](const Text& text, Bytes& out) { out += text.substr(0, 3); },
                           [](BytesView bytes) { return Text(bytes); });
    builder.stream<Text, Text>("in").to("out", {.value_serde = clip});
  });
  for (const Config& config : {at_least_once(), exactly_once()}) {
    EXPECT_EQ(verdict(clipping, {.config = config}, {{"k", "abc"}}), "held");
    EXPECT_THAT(verdict(clipping, {.config = config}, {{"k", "abcd"}}),
                StartsWith("serde: the value serde of topic 'out' is given \"abcd\", writes"));
    EXPECT_EQ(
        verdict(clipping, {.config = config, .checks = {.waive_serde = {"out"}}}, {{"k", "abcd"}}),
        "held");
  }
}

TEST(Serde, SeesEqualKeysWithOtherBytesAndLetsNanPass) {
  const TopologyFactory by_number = built([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .select_key([](const Text& text) { return std::stod(text); })
        .to("out");
  });
  EXPECT_THAT(verdict(by_number, {}, {{"k", "0"}, {"k", "-0"}}), HasSubstr("two equal keys"));
  EXPECT_EQ(verdict(by_number, {}, {{"k", "nan"}, {"k", "1"}, {"k", "nan"}}), "held");
}

TopologyFactory regrouped(const std::function<Text(const Text&, const Text&)>& reducer) {
  return built([reducer](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by([](const Text&) { return Text("all"); })
        .reduce(reducer)
        .to_stream()
        .to("out");
  });
}

TEST(OrderIndependent, SeesAReducerThatGoesByArrival) {
  const DriverOptions asked{.partitions = 2, .checks = {.require = {Property::order_independent}}};
  const Records records{{"a", "x", 0, {}, 0}, {"b", "y", 5000, {}, 1}};
  EXPECT_THAT(verdict(regrouped(std::plus<>()), asked, records),
              AllOf(HasSubstr(R"(ends with "xy" when each record is dealt with as it comes)"),
                    HasSubstr(R"("yx" when the partitions are read in the order in/1, in/0)")));
  EXPECT_EQ(verdict(regrouped(std::ranges::max), asked, records), "held");
  EXPECT_EQ(verdict(regrouped(std::plus<>()), {.partitions = 2}, records), "held");
}

TopologyFactory counted_by_second(const Consumed<Text, Text>& consumed = {}) {
  return built([=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in", consumed)
        .group_by([](const Text&) { return Text("all"); })
        .windowed_by(tumbling(1s))
        .count()
        .to_stream()
        .to("out");
  });
}

TEST(OrderIndependent, TriesABacklogHoweverLittleTheProducersTrail) {
  const DriverOptions asked{.partitions = 2, .checks = {.partition_lag = 0ms}};
  const Records records{{"a", "x", 0, {}, 0}, {"b", "y", 5000, {}, 1}};
  EXPECT_THAT(verdict(regrouped(std::plus<>()), asked, records),
              HasSubstr(R"("yx" when all of the input is one backlog, fetched in the order in/1)"));
}

TEST(OrderIndependent, LetsNoPartitionTrailByMoreThanItsBudget) {
  const Records records{{"a", "x", 0, {}, 0}, {"b", "y", 5000, {}, 1}};
  const auto with_lag = [&](Duration lag) {
    return verdict(counted_by_second(), {.partitions = 2, .checks = {.partition_lag = lag}},
                   records);
  };
  EXPECT_EQ(with_lag(4999ms), "held");
  EXPECT_THAT(with_lag(5000ms), StartsWith("order_independent"));
}

TEST(OrderIndependent, MeasuresTheLagByExtractedTimes) {
  const TopologyFactory topology = counted_by_second(
      {.timestamp = [](const Text& time) { return Timestamp{std::stoll(time)}; }});
  const DriverOptions asked{.partitions = 2, .checks = {.partition_lag = 5s}};
  EXPECT_EQ(verdict(topology, asked, {{"a", "0", 0, {}, 0}, {"b", "5001", 0, {}, 1}}), "held");
  EXPECT_NE(verdict(topology, asked, {{"a", "0", 0, {}, 0}, {"b", "5000", 9000, {}, 1}}), "held");
}

TEST(OrderIndependent, GoesByValuesAndNotByTheirBytes) {
  const TopologyFactory topology = built([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by([](const Text&) { return Text("all"); })
        .aggregate([] { return std::unordered_set<Text>(); },
                   [](const Text&, const Text& value, std::unordered_set<Text> all) {
                     all.insert(value);
                     return all;
                   })
        .to_stream()
        .to("out");
  });
  EXPECT_EQ(
      verdict(topology, {.partitions = 2, .checks = {.require = {Property::order_independent}}},
              {{"a", "x", 0, {}, 0}, {"b", "y", 1, {}, 1}}),
      "held");
}

TEST(OrderIndependent, ComparesWhatAnAdvanceReleased) {
  ClusterDriver cluster(built([](StreamsBuilder& builder) {
                          builder.stream<Text, Text>("in")
                              .group_by([](const Text&) { return Text("all"); })
                              .windowed_by(tumbling(1s).emit(EmitStrategy::on_close))
                              .reduce(std::plus<>())
                              .to_stream()
                              .to("out");
                        }),
                        {.partitions = 2, .checks = {.require = {Property::order_independent}}});
  cluster.input<Text, Text>("in").pipe_all({{"a", "x", 0, {}, 0}, {"b", "y", 1, {}, 1}});
  EXPECT_THAT(cluster, HoldsProperties());
  cluster.advance_stream_time(1s);
  EXPECT_THAT(cluster.violation(), Optional(StartsWith("order_independent")));
}

TEST(BoundedState, HoldsAtEachBudgetAndFailsJustBelow) {
  const auto with = [](const StateBudget& budget) {
    return verdict(counts, {.partitions = 2, .checks = {.state = {{"counts", budget}}}},
                   {{"a", "v", 0, {}, 0}, {"b", "v", 70, {}, 0}, {"c", "v", 900, {}, 1}});
  };
  // A letter and an int64 each.
  EXPECT_EQ(with({.entries = 3, .bytes = 27, .age = 70ms}), "held");
  EXPECT_THAT(with({.entries = 2}), HasSubstr("holds 3 entries, and the budget is 2"));
  EXPECT_THAT(with({.bytes = 26}), HasSubstr("holds 27 bytes"));
  EXPECT_THAT(with({.age = 69ms}), HasSubstr(R"(still has key "a")"));
}

TEST(ResultDeadline, SeesAWindowThatOnlyAnotherPartitionHasPassed) {
  const Records records{{"a", "v", 1, {}, 0}, {"b", "v", 15, {}, 1}};
  DriverOptions options{.partitions = 2, .config = exactly_once(), .checks = {.result_delay = 10s}};
  EXPECT_THAT(verdict(final_counts, options, records),
              AllOf(StartsWith("result_deadline"), HasSubstr("10000 ms later")));
  EXPECT_EQ(verdict(final_counts, options, {records[0], {"b", "v", 14, {}, 1}}), "held");
  options.config.set("idle.advance.ms", "60000");
  EXPECT_THAT(verdict(final_counts, options, records), StartsWith("result_deadline"));
  options.config.set("idle.advance.ms", "2000");
  EXPECT_EQ(verdict(final_counts, options, records), "held");
}

const Effect<Text, Text> look_up({.name = "lookup",
                                  .perform = std::identity(),
                                  .stand_in = std::identity()});
const KeyValueStoreSpec<Text, Text> latest{.name = "latest"};

// Its members save calls and writes, and decide no result.
class Thrifty : public ValueProcessor<Text, Text> {
  void process(const Record& record, Context& context) override {
    if (!known_.contains(record.key)) {
      known_[record.key] = look_up(record.key, record.key);
      context.store(latest).put(record.key, record.key);
    }
    if (++records_ % 2 == 0) context.wall_clock();
    context.forward(known_[record.key] + look_up(record.value, record.value));
  }
  std::map<Text, Text> known_;
  int records_ = 0;
};

TEST(ExactlyOnce, LetsMembersPassThatDecideNoResult) {
  ClusterDriver cluster(built([](StreamsBuilder& builder) {
                          builder.stream<Text, Text>("in")
                              .process_values([] { return Thrifty(); }, {.stores = {latest}})
                              .to("out");
                        }),
                        {.config = exactly_once()});
  cluster.input<Text, Text>("in").pipe("k", "1", 1);
  cluster.crash(0);
  cluster.start(0);
  cluster.input<Text, Text>("in").pipe("k", "2", 2);
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST(Deterministic, SeesACounterThatOutlivesTheRun) {
  std::int64_t calls = 0;
  const TopologyFactory numbering = built([&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").map_values([&](const Text&) { return ++calls; }).to("out");
  });
  // After a repeat, no replay is compared, so only a second run can tell.
  const auto after_a_repeat = [](const TopologyFactory& topology) {
    ClusterDriver cluster(
        topology, {.config = at_least_once(), .checks = {.require = {Property::deterministic}}});
    cluster.crash(0, {FaultPoint::before_commit});
    cluster.input<Text, Text>("in").pipe("k", "v");
    cluster.start(0);
    return cluster.violation().value_or("held");
  };
  EXPECT_THAT(after_a_repeat(numbering), StartsWith("deterministic"));
  EXPECT_EQ(after_a_repeat(counts), "held");
}

TEST(Checks, ThatDoNotFitTheTopologyAreRefused) {
  const auto refusal = [](const Checks& checks) {
    return message_of<Error>([&] { ClusterDriver(counts, {.checks = checks}); });
  };
  EXPECT_THAT(refusal({.state = {{"count", {.entries = 1}}}}), HasSubstr("Did you mean 'counts'?"));
  EXPECT_THAT(refusal({.require = {Property::bounded_state}}), HasSubstr("needs a budget"));
  EXPECT_THAT(refusal({.partition_lag = -1ms}), HasSubstr("negative"));
  EXPECT_THAT(refusal({.waive_serde = {"in"}}), HasSubstr("no such store or output topic"));
}

TEST(DropReport, NamesTheRecordFromTheFutureThatMadeTheRestLate) {
  ClusterDriver cluster(final_counts, {.config = exactly_once()});
  const auto in = cluster.input<Text, Text>("in");
  in.pipe_all({{"a", "v", 1}, {"b", "v", 2}, {"broken-clock", "v", 4'000'000}, {"a", "v", 3}});
  cluster.crash(0, {.disk = DiskFate::lost});
  cluster.start(0);
  in.pipe_all({{"b", "v", 4}, {"a", "v", 5}});
  EXPECT_THAT(cluster.drop_report(),
              ElementsAre(AllOf(HasSubstr("dropped 3 records"),
                                EndsWith("For 3 of them, stream time had been moved to 4000000 by "
                                         "the record at offset 2 of topic 'in', partition 0, with "
                                         R"(key "broken-clock")"))));
}

TEST(Undecodable, IsSkippedCountedAndNamedIfTheConfigSaysSo) {
  const TopologyFactory numbers = built([](StreamsBuilder& builder) {
    builder.stream<Text, std::int64_t>("in").to("out");
    builder.global_table<Text, std::int64_t>("rows");
  });
  const TopologyTestDriver driver(numbers,
                                  {.config = {{"deserialization.exception.handler", "skip"}}});
  const auto in = driver.input<Text, std::int64_t>("in");
  in.pipe("a", 1);
  in.pipe_bytes("b", "short");
  in.pipe("c", 3);
  driver.input<Text, std::int64_t>("rows").pipe_bytes("r", "short");
  EXPECT_THAT((driver.output<Text, std::int64_t>("out").read()),
              ElementsAre(IsRecord("a", 1), IsRecord("c", 3)));
  EXPECT_EQ(driver.dropped(), 2);
  EXPECT_THAT(driver.drop_report(), Contains(HasSubstr("offset 1 of topic 'in', partition 0")));
  EXPECT_THAT(driver, HoldsProperties());
}

TEST(Joining, IsRefusedToAnInstanceThatBuiltItsNodesInAnotherOrder) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    std::vector<Text> topics{"in", "other"};
    const TopologyFactory topology = built([&](StreamsBuilder& builder) {
      for (const Text& topic : topics)
        builder.stream<Text, Text>(topic)
            .group_by_key()
            .count({.store = topic})
            .to_stream()
            .to(topic + "-counts");
    });
    ClusterDriver cluster(topology, {.config = exactly_once(), .seed = seed});
    std::ranges::reverse(topics);
    EXPECT_THAT(message_of<TopologyError>([&] { cluster.start(1); }),
                HasSubstr("the same application.version, but another topology"));

    std::ranges::reverse(topics);
    cluster.input<Text, Text>("in").pipe("a", "v");
    EXPECT_THAT((cluster.output<Text, std::int64_t>("in-counts").read()),
                ElementsAre(IsRecord("a", 1)));
    cluster.start(1);
    EXPECT_THAT(cluster, HoldsProperties());
  }
}

}  // namespace
}  // namespace weir
