#include <gmock/gmock.h>

#include <filesystem>
#include <weir/registry.hpp>
#include <weir/save_scenario.hpp>
#include <weir/streams.hpp>
#include <weir/test_driver.hpp>

#include "checkers/checkers.hpp"
#include "format/read.hpp"
#include "run/scenario_run.hpp"
#include "support/lone_application.hpp"
#include "topology/lint.hpp"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Text = std::string;
using Counts = KeyValueStoreSpec<Text, std::int64_t>;

const Counts counts{.name = "counts"};

// Counts in steps of `step`; with 0, in a member instead of its store.
class Counter : public ValueProcessor<Text, Text, std::int64_t> {
 public:
  explicit Counter(std::int64_t step) : step_(step) {}

 private:
  void init(Context& context) override { counts_ = context.store(counts); }
  void process(const Record& record, Context& context) override {
    const std::int64_t count = step_ == 0 ? ++seen_ : counts_.get(record.key).value_or(0) + step_;
    counts_.put(record.key, count);
    context.forward(count);
  }
  std::int64_t step_;
  std::int64_t seen_ = 0;
  KeyValueStore<Text, std::int64_t> counts_;
};

using Lines = KStream<Text, Text>;

TopologyFactory counting(std::int64_t step, const Counts& store = counts,
                         Lines (*before)(const Lines&) = nullptr) {
  return [=] {
    StreamsBuilder builder;
    const Lines in = builder.stream<Text, Text>("in");
    (before != nullptr ? before(in) : in)
        .process_values([step] { return Counter(step); }, {.stores = {store}})
        .to("out");
    return builder.build();
  };
}

const Registration by_ten({.name = "by-ten", .topology = counting(10)});

DriverOptions two_instances() {
  return {.partitions = 2, .instances = 2, .config = {{"processing.guarantee", "exactly_once_v2"}}};
}

TopologyFactory windows_kept_for(Duration retention) {
  return [=] {
    StreamsBuilder builder;
    const auto keys = builder.stream<Text, Text>("in").group_by_key();
    keys.windowed_by(tumbling(Duration(10)).retention(retention)).count("windows");
    keys.count("totals");
    return builder.build();
  };
}

// What is found if a changelog has a count that the store lacks, after window [0, 10) has expired,
// has been deleted, and has come back.
std::string verdict_on_stray_row(const std::string& store, const Bytes& key) {
  testing_support::LoneApplication cluster(
      testing_support::LoneApplication::Options{.topology = windows_kept_for(Duration(20))});
  cluster.start(0);
  for (const Timestamp time : {1, 15, 25}) cluster.produce({"in", "a", "v", time});
  cluster.settle();
  cluster.inject(0, {.kind = faults::Kind::delete_expired});
  cluster.settle();
  cluster.upgrade({.topology = windows_kept_for(Duration(99))});
  cluster.settle();
  cluster.brokers()
      .topics.find(TopicPartition{"app-" + store + "-changelog", 0})
      ->append({key, default_serde<std::int64_t>().serialize(7), 25}, nullptr, 0);
  const auto plain = [](std::optional<BytesView> bytes, const Format&) {
    return testing::PrintToString(bytes);
  };
  return checkers::check_releases(cluster, plain, {})
      .failure()
      .value_or(checkers::Failure())
      .message;
}

TEST(Upgrade, RestorePassesOverOnlyTheWindowsThatHaveComeBack) {
  const auto window_at = [](Timestamp start) {
    return windowed_serde(default_serde<Text>(), Duration(10))
               .serialize({"a", {start, start + 10}}) +
           std::string(4, '\0');
  };
  EXPECT_EQ(verdict_on_stray_row("windows", window_at(0)), "");
  EXPECT_THAT(verdict_on_stray_row("windows", window_at(10)), HasSubstr("store 'windows' has"));
  EXPECT_THAT(verdict_on_stray_row("totals", "a"), HasSubstr("store 'totals' has"));
}

TEST(Upgrade, RollsOverTheOldStateAndIsSavedAsAFileThatReplays) {
  ClusterDriver cluster(counting(1), two_instances());
  const auto in = cluster.input<Text, Text>("in");
  in.pipe("a", "v");
  cluster.upgrade(counting(10), {.version = "2", .rolling = true, .name = "by-ten"});
  in.pipe("a", "v");
  EXPECT_EQ((cluster.store<Text, std::int64_t>("counts").get("a")), 11);
  EXPECT_EQ((cluster.output<Text, std::int64_t>("out").read().size()), 2);
  EXPECT_EQ(cluster.violation(), std::nullopt);

  const std::string path = testing::TempDir() + "weir-upgrade-test.json";
  save_scenario(cluster, "by-one", path);
  const format::Scenario like = format::scenario_for({.topology = counting(1)});
  const format::Scenario saved = format::read_scenario(path, &like);
  std::filesystem::remove(path);
  const auto run = run::run_scenario(saved);
  EXPECT_EQ(run->failure().value_or(checkers::Failure()).message, "");
  EXPECT_EQ(run->world().trace_hash(),
            testing_support::application_of(cluster).world().trace_hash());
}

TEST(Upgrade, DoesNotHideWhatTheOldTopologyDidWrong) {
  ClusterDriver cluster(counting(0), two_instances());
  const auto in = cluster.input<Text, Text>("in");
  in.pipe("a", "v");
  cluster.crash(cluster.owner_of("in", partition_for("a", 2)));
  in.pipe("a", "v");
  cluster.upgrade(counting(1));
  EXPECT_THAT(cluster.violation().value_or(""), HasSubstr("exactly_once: before the upgrade"));
}

std::vector<Text> rules_broken(const TopologyFactory& factory,
                               const std::vector<Text>& waived = {}) {
  const Topology topology = factory();
  std::vector<Text> rules;
  for (const Lint& each : lint(graph_of(topology), {}, waived)) rules.push_back(each.rule);
  return rules;
}

Lines rekeyed(const Lines& in) {
  return in.select_key([](const Text& value) { return value; }).filter([](const Text& value) {
    return !value.empty();
  });
}

TEST(Lint, FindsAnUnloggedStore) {
  EXPECT_THAT(rules_broken(counting(1)), ElementsAre());
  EXPECT_THAT(rules_broken(counting(1, {.name = "counts", .logged = false})),
              ElementsAre("unlogged_store"));
}

TEST(Lint, FindsANewKeyBeforeAStoreUnlessItIsRepartitionedOrWaived) {
  EXPECT_THAT(rules_broken(counting(1, counts, rekeyed)),
              ElementsAre("key_change_without_repartition"));
  EXPECT_THAT(rules_broken(counting(1, counts, rekeyed), {"counts"}), ElementsAre());
  const auto repartitioned = [](const Lines& in) { return rekeyed(in).repartition(); };
  EXPECT_THAT(rules_broken(counting(1, counts, repartitioned)), ElementsAre());
}

}  // namespace
}  // namespace weir
