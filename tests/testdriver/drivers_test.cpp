// The drivers and matchers, through the public headers alone.

#include <weir/json.hpp>
#include <weir/matchers.hpp>
#include <weir/streams.hpp>

#include "support/errors.hpp"
#include "testdriver/both_ways.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using namespace testing;
using testing_support::message_of;
using Text = std::string;
using Counts = std::map<Text, std::int64_t>;

struct Click {
  Text page;
  bool operator==(const Click&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Click, page)

Topology clicks() {
  StreamsBuilder builder;
  const auto all = builder.stream<Text, Click>("clicks");
  all.to("copies");
  all.group_by([](const Click& click) { return click.page; })
      .count("pages")
      .to_stream()
      .to("by-page");
  all.group_by_key()
      .windowed_by(tumbling(10s))
      .count("windows")
      .suppress(until_window_closes())
      .to_stream()
      .to("final");
  return builder.build();
}

const Config exactly_once{{"processing.guarantee", "exactly_once_v2"}};

TEST(ClusterDriver, TriesWhatIsDoneToTopics) {
  ClusterDriver cluster(clicks, {.topic_configs = {{"copies", {{"max.message.bytes", "200"}}}}});
  const auto in = cluster.input<Text, Click>("clicks");
  in.pipe("ada", Click{"/"});
  cluster.delete_offsets();
  cluster.delete_records("clicks", 0, 1);
  cluster.recreate_topic("clicks");
  cluster.add_partitions("by-page", 3);
  in.pipe("ada", Click{"/"});
  EXPECT_EQ((cluster.output<Text, std::int64_t>("by-page").table()), (Counts{{"/", 2}}));
  EXPECT_THAT(cluster, HoldsProperties());

  const Click large{Text(200, 'x')};
  EXPECT_THAT(message_of<Error>([&] { in.pipe("ada", large); }), HasSubstr("max.message.bytes"));
  cluster.configure_topic("copies", {{"max.message.bytes", "1000"}});
  cluster.start(0);
  EXPECT_THAT(cluster, HoldsProperties());
  EXPECT_THAT(message_of<Error>([&] { cluster.truncate("clicks", 0, 1); }), HasSubstr("truncated"));
}

class TopologyDriver : public testing_support::BothWays {};
INSTANTIATE_TEST_SUITE_P(, TopologyDriver, testing_support::both_ways,
                         testing::PrintToStringParamName());

TEST_P(TopologyDriver, PipesAndReadsWithTheTopologysSerdes) {
  TopologyTestDriver driver = make_driver(clicks, {.partitions = 3});
  const auto in = driver.input<Text, Click>("clicks");
  const auto pages = driver.output<Text, std::int64_t>("by-page");
  in.pipe("ada", Click{"/"}, 1s, {{"trace", "t"}});
  in.pipe("bob", Click{"/"}, 2000);
  in.pipe(std::nullopt, Click{"/cart"}, 3s);

  EXPECT_THAT(pages.read(),
              ElementsAre(AllOf(IsRecord("/", 1, 1s), HasHeader("trace", "t")),
                          IsRecord(StartsWith("/"), Gt(1)), IsRecord("/cart", 1, 3s)));
  EXPECT_THAT(pages.read(), IsEmpty());
  EXPECT_THAT(pages.table(), IsTable(Counts{{"/", 2}, {"/cart", 1}}));
  EXPECT_THAT((driver.output<Text, Click>("copies").read()),
              Contains(IsRecord(std::nullopt, Click{"/cart"})));
  EXPECT_EQ(driver.dropped(), 1);
  EXPECT_THAT(driver, HoldsProperties());
}

TEST_P(TopologyDriver, ShowsStoresAndInternalTopics) {
  TopologyTestDriver driver = make_driver(clicks, {.topic_partitions = {{"clicks", 2}}});
  const auto pages = driver.store<Text, std::int64_t>("pages");
  driver.input<Text, Click>("clicks").pipe_all(
      {{"ada", Click{"/"}, 1s, {}, 1}, {"ada", Click{"/"}, 2s, {}, 1}});
  driver.advance_stream_time(3s);

  EXPECT_EQ(pages.get("/"), 2);
  EXPECT_EQ(pages.get("/cart"), std::nullopt);
  const auto windows = driver.store<Windowed<Text>, std::int64_t>("windows").entries();
  ASSERT_THAT(windows, ElementsAre(IsRecord(InWindow("ada", 0s, 10s), 2, 2s)));
  EXPECT_EQ(windows.front().partition, 1);
  EXPECT_EQ((driver.store<Windowed<Text>, std::int64_t>("windows").get({"ada", {0, 10'000}})), 2);
  EXPECT_EQ((driver.store<Windowed<Text>, std::int64_t>("windows").get({"ada", {0, 77}})),
            std::nullopt);
  EXPECT_THAT((driver.output<Text, std::int64_t>("by-page").read()),
              ElementsAre(IsRecord("/", 1), IsRecord("/", 2)));
  EXPECT_THAT((driver.output<Text, std::int64_t>("app-pages-changelog").table()),
              IsTable(Counts{{"/", 2}}));
  EXPECT_THAT((driver.output<Text, Click>("app-pages-repartition").read()), SizeIs(2));
}

TEST_P(TopologyDriver, MovesBothClocks) {
  TopologyTestDriver driver = make_driver(clicks);
  const auto results = driver.output<Windowed<Text>, std::int64_t>("final");
  driver.advance_wall_clock(4s);
  driver.input<Text, Click>("clicks").pipe("ada", Click{"/"});
  driver.advance_wall_clock(1h);
  EXPECT_EQ(driver.wall_clock(), 3'604'000);
  EXPECT_THAT(results.read(), IsEmpty());
  driver.advance_stream_time(10s);
  EXPECT_THAT(results.read(), ElementsAre(IsRecord(InWindow("ada", 0s, 10s), 1, 4s)));
}

TEST_P(TopologyDriver, ThrowsWhatStopsTheInstance) {
  const TopologyTestDriver driver = make_driver(clicks);
  EXPECT_THAT(
      message_of<Error>([&] { driver.input<Text, Click>("clicks").pipe_bytes("ada", "{"); }),
      AllOf(HasSubstr("offset 0 of topic 'clicks'"), HasSubstr("cannot be decoded")));
  EXPECT_THAT(driver.violation(), Optional(HasSubstr("cannot be decoded")));
  EXPECT_THAT(driver, Not(HoldsProperties()));
  EXPECT_THROW((driver.input<Text, Click>("clicks").pipe("ada", Click{"/"})), Error);
}

TEST_P(TopologyDriver, NamesAMistakeOfTheTests) {
  const TopologyTestDriver driver = make_driver(clicks);
  const auto refusal = message_of<Error>;
  EXPECT_EQ(refusal([&] { driver.input<Text, Click>("click"); }),
            "the topology has no input topic 'click'. Did you mean 'clicks'?");
  EXPECT_THAT(
      refusal([&] { driver.store<Text, std::int64_t>("windows"); }),
      HasSubstr("the key of store 'windows' is weir::Windowed<std::string >, not std::string"));
  EXPECT_THAT(refusal([&] { driver.output<Text, int>("by-page"); }), HasSubstr("is long, not int"));
  EXPECT_THAT(refusal([&] { TopologyTestDriver(clicks, {.instances = 2}); }),
              HasSubstr("ClusterDriver"));
  EXPECT_THAT(refusal([&] { TopologyTestDriver(clicks, {.partitions = 0}); }),
              HasSubstr("0 partitions"));
  EXPECT_THAT(refusal([&] { TopologyTestDriver(clicks, {.topic_partitions = {{"x", 2}}}); }),
              HasSubstr("names 'x'"));

  const auto as_text = driver.input<Text, Text>("clicks", {.value_serde = default_serde<Text>()});
  EXPECT_THAT(refusal([&] { as_text.pipe_all({{"a", R"({"page": "/"})"}, {"b", "", 0, {}, 1}}); }),
              HasSubstr("no partition 1"));
  as_text.pipe("c", R"({"page": "/"})");
  EXPECT_THAT((driver.output<Text, Click>("copies").read()), ElementsAre(IsRecord("c", _)));
}

TEST(ClusterDriver, AClosedWindowStaysClosedAfterItsOwnerCrashes) {
  ClusterDriver cluster(clicks, {.instances = 2, .config = exactly_once});
  const auto in = cluster.input<Text, Click>("clicks");
  in.pipe("ada", Click{"/"}, 3s);
  in.pipe("bob", Click{"/"}, 12s);

  const int owner = cluster.owner_of("clicks", 0);
  cluster.crash(owner, {.disk = DiskFate::lost});
  in.pipe("ada", Click{"/"}, 4s);

  EXPECT_EQ(cluster.owner_of("clicks", 0), 1 - owner);
  EXPECT_THAT((cluster.output<Windowed<Text>, std::int64_t>("final").read()),
              ElementsAre(IsRecord(InWindow("ada", 0s, 10s), 1)));
  EXPECT_EQ(cluster.dropped(), 1);
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST(ClusterDriver, ACrashBeforeTheCommitCountsTwiceOnlyAtLeastOnce) {
  for (const bool by_default : {true, false}) {
    ClusterDriver cluster(
        clicks,
        {.config = by_default ? Config() : Config{{"processing.guarantee", "at_least_once"}}});
    cluster.crash(0, {.at = FaultPoint::before_commit});
    EXPECT_THAT(cluster.violation(), Optional(HasSubstr("the crash of instance 0 is still armed")));
    cluster.input<Text, Click>("clicks").pipe("ada", Click{"/"}, 1s);
    EXPECT_THROW(cluster.owner_of("clicks", 0), Error);
    cluster.start(0);
    EXPECT_THAT((cluster.output<Text, Click>("copies").read()), SizeIs(by_default ? 1 : 2));
    EXPECT_THAT(cluster, HoldsProperties());
    EXPECT_THAT(message_of<Error>([&] { cluster.start(0); }), HasSubstr("it is running"));
  }
}

TEST(ClusterDriver, FindsStateOutsideAStore) {
  ClusterDriver cluster(
      [] {
        StreamsBuilder builder;
        builder.stream<Text, Text>("in")
            .map_values([seen = std::make_shared<int>()](const Text&) { return ++*seen; })
            .to("out");
        return builder.build();
      },
      {.config = exactly_once});
  cluster.input<Text, Text>("in").pipe("k", "v");
  cluster.stop(0);
  cluster.start(0);
  cluster.input<Text, Text>("in").pipe("k", "v");
  EXPECT_THAT(cluster.violation(),
              Optional(HasSubstr(
                  R"(has "k" = 1 at time 0, where processing each record once gives "k" = 2)")));
}

template <class T, class M>
Text complaint(const T& actual, const M& matcher) {
  StringMatchResultListener listener;
  EXPECT_FALSE(ExplainMatchResult(matcher, actual, &listener));
  return DescribeMatcher<const T&>(matcher) + "; " + listener.str();
}

TEST(Matchers, NeitherRoundNumbersNorMistakeNulls) {
  const TestRecord<Text, std::int64_t> one{"k", 1};
  const TestRecord<Text, std::int64_t> deleted{"k", std::nullopt};
  EXPECT_THAT(one,
              AllOf(IsRecord("k", 1.0), Not(IsRecord("k", 1.9)), IsRecord(one.key, one.value)));
  EXPECT_THAT(deleted, AllOf(IsRecord("k", _), IsRecord(deleted.key, deleted.value),
                             Not(IsRecord("k", Lt(5)))));
}

TEST_P(TopologyDriver, DoesNotMisreadAStoreWithKeysOfItsOwn) {
  StreamsBuilder builder;
  builder.stream<Text, Text>("a").join(builder.stream<Text, Text>("b"), std::plus<>(), {1s}, {"j"});
  const TopologyTestDriver driver = make_driver([&] { return builder.build(); });
  EXPECT_THAT(message_of<Error>([&] { driver.store<Text, Text>("j-this-join-store"); }),
              HasSubstr("in a layout of its own"));
}

TEST_P(TopologyDriver, TakesJsonAndItsNull) {
  using nlohmann::json;
  StreamsBuilder builder;
  builder.stream<Text, json>("in").to("out");
  const TopologyTestDriver driver = make_driver([&] { return builder.build(); });
  const auto in = driver.input<Text, json>("in");
  in.pipe_all(
      {{std::string_view("a"), std::nullopt}, {"b", json()}, {"c", json{{"n", 1}}}, {"d", 7}});
  in.pipe("e", json());
  EXPECT_THAT((driver.output<Text, json>("out").read()),
              ElementsAre(IsRecord("a", json()), IsDelete("b"), IsRecord("c", json{{"n", 1}}),
                          IsRecord("d", 7), IsDelete("e")));
}

TEST(ClusterDriver, SettlesEvenIfAStepAmongUnsettledOnesIsRefused) {
  ClusterDriver cluster(clicks);
  const auto steps = [&] {
    cluster.input<Text, Click>("clicks").pipe("ada", Click{"/"});
    cluster.start(0);
  };
  EXPECT_THROW(cluster.without_settling(steps), Error);
  EXPECT_THAT(cluster, HoldsProperties());
}

TEST(Matchers, SayWhatDiffersInTypedValues) {
  const TestRecord<Windowed<Text>, Click> record{
      Windowed<Text>{"ada", {0, 10}}, Click{"/"}, 7, {{"h", {}}}};
  EXPECT_EQ(PrintToString(record), R"("ada"@[0, 10) = {"page":"/"} at 7 with { h: null })");
  EXPECT_EQ(complaint(record, IsRecord(_, Click{"/cart"})),
            R"(is anything = {"page":"/cart"}; whose value is {"page":"/"})");
  EXPECT_THAT(complaint(record, IsRecord(_, _, 8)), EndsWith("at 8; whose timestamp is 7"));
  EXPECT_THAT(complaint(record, IsDelete(_)), HasSubstr("= null; whose value is"));
  EXPECT_THAT(complaint(record, IsRecord(InWindow("bob", 0, 10), _)),
              HasSubstr(R"(whose key is "ada"@[0, 10))"));
  EXPECT_THAT(complaint(record, HasHeader("h", "")), HasSubstr("which lacks it"));
  EXPECT_EQ(complaint(Windowed<Text>{"ada", {0, 10}}, InWindow("ada", 0, 20)),
            R"(is "ada"@[0, 20); whose window is [0, 10))");
  EXPECT_THAT(
      complaint(Counts{{"a", 1}, {"b", 2}, {"d", 4}},
                IsTable(Counts{{"a", 1}, {"b", 3}, {"c", 1}})),
      EndsWith("in which\n  \"b\" is 2, and should be 3\n  \"c\" is missing, and should be 1\n"
               "  \"d\" is 4, and should be missing"));
}

}  // namespace
}  // namespace weir
