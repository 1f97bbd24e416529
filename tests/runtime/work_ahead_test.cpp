// What a worker does while its commit is in flight.
#include <set>
#include <thread>

#include "runtime/support.hpp"
#include "support/lone_application.hpp"

namespace weir {
namespace {

using namespace testing_support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = faults::Kind;

class WorkAhead : public testing::TestWithParam<Config> {
 protected:
  // Returns with record "a" in a commit that the brokers have not heard of.
  void begin_commit(Duration silence, bool has_store = false) {
    const auto topology = [this, has_store] {
      StreamsBuilder builder;
      const auto in = builder.stream<Text, Text>("in").peek([this](const Text& key, const Text&) {
        seen_.insert(key);
        if (key == "poison") throw std::runtime_error("a poison pill");
      });
      in.to("out");
      if (has_store) in.group_by_key().count("counts");
      return builder.build();
    };
    cluster_ = std::make_unique<LoneApplication>(LoneApplication::Options{
        .topology = topology, .config = with(GetParam(), {{"commit.interval.ms", "100"}})});
    cluster_->start(0);
    cluster_->settle();
    cluster_->inject(0, {.kind = Kind::lose_commit, .applied = false, .period = silence});
    produce("a");
    while (cluster_->injected()[faults::index_of(Kind::lose_commit)] == 0) cluster_->advance(1ms);
  }

  void produce(const Text& key) {
    cluster_->produce({"in", key, "v", 0});
    cluster_->advance(5ms);
  }

  std::vector<Text> output() const {
    std::vector<Text> keys;
    for (const Record& record : records_in(*cluster_, "out"))
      keys.push_back(record.key.value_or(""));
    return keys;
  }

  Offset committed_offset() const {
    const auto committed = cluster_->brokers().offsets.last_committed("app", {"in", 0});
    return committed ? committed->offset : -1;
  }

  void expect_properties() const {
    const auto plain = [](std::optional<BytesView> bytes, const Format&) {
      return testing::PrintToString(bytes);
    };
    const auto found =
        checkers::check_properties(checkers::evidence_from(*cluster_, plain)).failure();
    EXPECT_EQ(found ? found->message : "", "");
  }

  std::set<Text> seen_;
  std::unique_ptr<LoneApplication> cluster_;
};

TEST_P(WorkAhead, ATaskWithNoStoreGoesOnForTheNextCommit) {
  begin_commit(50ms);
  produce("b");
  EXPECT_THAT(seen_, ElementsAre("a", "b"));
  EXPECT_THAT(output(), IsEmpty());

  while (committed_offset() < 1) cluster_->advance(1ms);
  EXPECT_EQ(committed_offset(), 1);
  EXPECT_THAT(output(), ElementsAre("a"));
  cluster_->settle();
  EXPECT_EQ(committed_offset(), 2);
  EXPECT_THAT(output(), ElementsAre("a", "b"));
  expect_properties();
}

TEST_P(WorkAhead, ATaskWithAStoreWaits) {
  begin_commit(50ms, true);
  produce("b");
  EXPECT_THAT(seen_, ElementsAre("a"));
  cluster_->settle();
  EXPECT_THAT(output(), ElementsAre("a", "b"));
}

TEST_P(WorkAhead, ItEndsAfterOneCommitInterval) {
  begin_commit(1s);
  cluster_->advance(100ms);
  produce("b");
  EXPECT_THAT(seen_, ElementsAre("a"));
  cluster_->settle();
  EXPECT_THAT(output(), ElementsAre("a", "b"));
}

TEST_P(WorkAhead, AFailureWaitsForTheCommitInFlight) {
  begin_commit(50ms);
  produce("b");
  produce("poison");
  ASSERT_TRUE(seen_.contains("poison"));
  cluster_->settle();
  EXPECT_THAT(error_of(*cluster_, 0), HasSubstr("a poison pill"));
  EXPECT_EQ(committed_offset(), 1);
  EXPECT_THAT(output(), ElementsAre("a"));
}

TEST_P(WorkAhead, ItIsDoneAgainWhenTheCommitFails) {
  begin_commit(50ms);
  produce("b");
  ASSERT_TRUE(seen_.contains("b"));
  cluster_->inject(0, {.kind = Kind::expire_transaction});
  cluster_->settle();
  EXPECT_THAT(output(), ElementsAre("a", "b"));
  expect_properties();
}

TEST_P(WorkAhead, AnInjectedExceptionIsNoCrash) {
  begin_commit(50ms);
  cluster_->inject(0, {.kind = Kind::exception, .after = 0});
  produce("b");
  ASSERT_TRUE(seen_.contains("b"));
  EXPECT_EQ(cluster_->state(0), topologies::Host::State::running);
  cluster_->settle();
  EXPECT_THAT(output(), ElementsAre("a"));
}

// Each commit lasts longer than the interval, and the task with no store always has more to do.
TEST(WorkAheadOfSlowCommits, StarvesNoTaskWithAStore) {
  std::set<Text> counted;
  const auto topology = [&] {
    StreamsBuilder builder;
    builder.stream<Text, Text>("plain").to("out");
    for (const Text topic : {"first", "second"}) {
      builder.stream<Text, Text>(topic)
          .peek([&counted, topic](const Text&, const Text&) {
            counted.insert(topic);
            // A batch then lasts until the next commit.
            std::this_thread::sleep_for(20ms);
          })
          .group_by_key()
          .count({.store = topic + "-counts"});
    }
    return builder.build();
  };
  LoneApplication cluster({.topology = topology, .config = exactly_once()});
  cluster.start(0);
  cluster.settle();
  for (int round = 0; round < 200; ++round) {
    if (round % 10 == 0) cluster.inject(0, {.kind = Kind::lose_commit, .period = 120ms});
    cluster.produce({"plain", "k", "v", 0});
    if (round == 50) {
      for (int record = 0; record < 1000; ++record) cluster.produce({"first", "k", "v", 0});
    }
    if (round == 100) cluster.produce({"second", "k", "v", 0});
    cluster.advance(10ms);
  }
  EXPECT_THAT(counted, ElementsAre("first", "second"));
}

INSTANTIATE_TEST_SUITE_P(BothGuarantees, WorkAhead,
                         testing::Values(exactly_once(), at_least_once()));

}  // namespace
}  // namespace weir
