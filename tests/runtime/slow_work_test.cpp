// Work that takes long beside a transaction's 10 s must still commit.
#include <fmt/format.h>

#include "runtime/support.hpp"

namespace weir {
namespace {

using namespace testing_support;

Topology pass_through() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in").to("out");
  return builder.build();
}

// Each record's key is reported once more, a second later.
class Remind : public Processor<Text, Text> {
 public:
  static const TimersSpec<Text>& spec() {
    static const TimersSpec<Text> reminders{.name = "reminders", .domain = TimeDomain::wall_clock};
    return reminders;
  }

 private:
  void init(Context& context) override {
    timers_ = context.timers(
        spec(), [&context](const Text& key, Timestamp) { context.forward(key, "again"); });
  }
  void process(const Record& record, Context& context) override {
    timers_.set(record.key, context.wall_clock() + 1000);
  }
  Timers<Text> timers_;
};

Topology reminding() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .process([] { return Remind(); }, {.stores = {Remind::spec()}})
      .to("out");
  return builder.build();
}

Topology fanning_out() {
  StreamsBuilder builder;
  builder.stream<Text, Text>("in")
      .flat_map_values([](const Text& value) { return std::vector<Text>(300, value); })
      .to("out");
  return builder.build();
}

class SlowWorkTest : public testing::TestWithParam<const char*> {
 protected:
  struct Load {
    int records = 600;
    std::int32_t partitions = 1;
    Config config;
  };

  // The records, each with a key of its own, are all there before any is read.
  void run(const TopologyFactory& topology, const SlowWork& cost, const Load& load) {
    cluster_.emplace(topology, DriverOptions{.partitions = load.partitions,
                                             .config = with({{"processing.guarantee", GetParam()}},
                                                            load.config)});
    cluster_->without_settling([&] {
      cluster_->slow_work(cost);
      const auto input = cluster_->input<Text, Text>("in");
      for (int key = 0; key < load.records; ++key) input.pipe(fmt::format("k{}", key), "v");
    });
  }
  void TearDown() override { EXPECT_EQ(cluster().violation(), std::nullopt); }

  ClusterDriver& cluster() { return cluster_.value(); }
  template <class V = Text>
  std::size_t outputs() {
    return cluster().output<Text, V>("out").read().size();
  }
  double rollbacks() { return total(cluster().metrics(), "weir_rollbacks_total"); }

 private:
  std::optional<ClusterDriver> cluster_;
};

TEST_P(SlowWorkTest, ABacklogOfSlowRecordsLosesNoTransaction) {
  run(pass_through, {.per_input = 50ms}, {});
  EXPECT_EQ(outputs(), 600U);
  EXPECT_EQ(rollbacks(), 0);
  EXPECT_GE(cluster().wall_clock(), 600 * 50);
}

TEST_P(SlowWorkTest, NorDoSeveralTasksThatShareOne) {
  run(pass_through, {.per_input = 2s}, {.records = 100, .partitions = 24});
  EXPECT_EQ(outputs(), 100U);
  EXPECT_EQ(rollbacks(), 0);
}

TEST_P(SlowWorkTest, NorDoRecordsThatTurnSlowInMidBatch) {
  for (std::int64_t fast = 200; fast < 216; ++fast) {
    run(pass_through, {.per_input = 1s, .after = fast}, {.records = 300});
    EXPECT_EQ(outputs(), 300U);
    EXPECT_EQ(rollbacks(), 0);
  }
}

TEST_P(SlowWorkTest, NorDoesALongCommitInterval) {
  run(pass_through, {.per_input = 1s}, {.config = {{"commit.interval.ms", "30000"}}});
  EXPECT_EQ(outputs(), 600U);
  EXPECT_EQ(rollbacks(), 0);
}

TEST_P(SlowWorkTest, NorDoSlowTimers) {
  run(reminding, {.per_output = 50ms}, {});
  cluster().advance_wall_clock(1s);
  EXPECT_EQ(outputs(), 600U);
  EXPECT_EQ(rollbacks(), 0);
}

TEST_P(SlowWorkTest, NorDoesASlowFlushOfTheCache) {
  run(counts, {.per_output = 50ms}, {});
  EXPECT_EQ(outputs<std::int64_t>(), 600U);
  EXPECT_EQ(rollbacks(), 0);
}

TEST_P(SlowWorkTest, NorDoRecordsThatEachOutlastATransactionBeforeTheyWrite) {
  run(pass_through, {.per_input = 40s}, {.records = 5});
  EXPECT_EQ(outputs(), 5U);
  EXPECT_EQ(rollbacks(), 0);
}

TEST_P(SlowWorkTest, ARecordThatOutlastsItsOpenTransactionCommitsAtTheSecondTry) {
  run(fanning_out, {.per_output = 100ms}, {.records = 3});
  EXPECT_EQ(outputs(), 900U);
  EXPECT_EQ(rollbacks(), 1);
}

TEST_P(SlowWorkTest, ASlowSpellTakesItsTimeAndNoMore) {
  run(pass_through, {}, {});
  const Timestamp idle = cluster().wall_clock();
  run(pass_through, {.per_input = 1s, .after = 10, .records = 3}, {});
  EXPECT_EQ(cluster().wall_clock() - idle, 3000);
}

INSTANTIATE_TEST_SUITE_P(Guarantees, SlowWorkTest,
                         testing::Values("exactly_once_v2", "at_least_once"));

}  // namespace
}  // namespace weir
