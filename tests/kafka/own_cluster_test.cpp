// Tests that would spoil a shared cluster, on one of their own.
#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <memory>

#include "contract/log_fixture.hpp"
#include "kafka/kafka_world.hpp"
#include "kafka/own_cluster.hpp"
#include "kafka/raw_client.hpp"
#include "weir/errors.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class FrozenBroker {
 public:
  FrozenBroker() { ::kill(pid_, SIGSTOP); }
  ~FrozenBroker() { ::kill(pid_, SIGCONT); }
  FrozenBroker(const FrozenBroker&) = delete;
  FrozenBroker& operator=(const FrozenBroker&) = delete;

  bool has_stopped() const {
    for (const auto& thread :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid_))) {
      std::ifstream status(thread.path() / "status");
      std::string line;
      while (std::getline(status, line)) {
        if (line.starts_with("State:") && !line.ends_with("(stopped)")) return false;
      }
    }
    return true;
  }

 private:
  pid_t pid_ = read_cluster_file<pid_t>("broker-1/pid");
};

class OwnCluster : public LogFixture {
 protected:
  static void SetUpTestSuite() {
    start_own_cluster(fmt::format(
        "{} authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer "
        "allow.everyone.if.no.acl.found=true",
        short_offset_retention));
  }
  static void TearDownTestSuite() { stop_own_cluster(); }

  // kill() only wakes one thread, which then stops the others. Until it gets a processor they go on
  // serving, and on a busy machine that is long enough for a whole commit.
  std::unique_ptr<FrozenBroker> freeze_broker() {
    auto frozen = std::make_unique<FrozenBroker>();
    eventually("every thread of the broker has stopped", [&] { return frozen->has_stopped(); });
    return frozen;
  }
};

TEST_F(OwnCluster, OnlyOffsetsThatAreCommittedAgainOutlastTheirRetention) {
  const GroupOptions group = new_group();
  const auto member = join(group, "ada");
  await_leadership(*member);
  const std::string source = new_topic(2).topic;
  const CommittedOffset renewed{{source, 0}, 7, "times"};
  const CommittedOffset neglected{{source, 1}, 9, "times"};

  const auto producer = transactional_producer();
  const auto commit_idle_sources = [&] {
    send_offset(*producer, group.group, renewed);
    commit(*producer);
  };
  commit_idle_sources();
  // The younger of the two, so that the other would expire no later.
  send_offset(*producer, group.group, neglected);
  commit(*producer);

  const Duration halfway = world().now() + 30s;
  eventually("half the retention has passed", [&] { return world().now() >= halfway; }, 1min);
  ASSERT_EQ(committed(group.group, neglected.partition), neglected);
  commit_idle_sources();
  eventually(
      "the neglected offset expires",
      [&] { return !committed(group.group, neglected.partition).has_value(); }, 1min);

  EXPECT_EQ(committed(group.group, renewed.partition), renewed);
  EXPECT_TRUE(member->view().leader);
}

TEST_F(OwnCluster, ATopicWithoutRightsIsRefusedByNameWhetherOrNotItCanBeDescribed) {
  for (const std::string principal : {"User:ANONYMOUS", "User:someone-else"}) {
    SCOPED_TRACE(principal);
    const TopicPartition guarded = new_topic();
    const auto refusal = AllOf(Is(Outcome::refused), Says(guarded.topic), Says("uthorization"));
    RawClient(test_brokers()).allow_only(principal, RD_KAFKA_ACL_OPERATION_DESCRIBE, guarded.topic);
    eventually("the rights apply", [&] { return !admin().topic_config(guarded.topic).ok(); });
    EXPECT_THAT(until_done([&] { return admin().topic_config(guarded.topic).status; }), refusal);

    for (const auto& producer : {plain_producer(), transactional_producer()}) {
      const Status sent = try_send(*producer, guarded, record_of("v"));
      EXPECT_THAT(sent.ok() ? try_commit(*producer) : sent, refusal);
    }
    EXPECT_THAT([&] { read_to(guarded, 1); },
                ThrowsMessage<Error>(AllOf(HasSubstr(guarded.topic), HasSubstr("uthorization"))));
  }
}

TEST_F(OwnCluster, CallsToAFrozenBrokerAnswerRetryAndFinishOnceItThaws) {
  const TopicPartition committing = new_topic(2);
  const TopicPartition plain{committing.topic, 1};
  const CommittedOffset offset{committing, 3};
  const std::string group = name("group");
  // This waits for a new cluster to create its offsets topic. A producer gives up looking for the
  // group's coordinator after half a second, and then waits for its transaction to time out.
  ASSERT_EQ(committed(group, committing), std::nullopt);
  const auto committer = transactional_producer();
  const auto offset_sender = transactional_producer();
  auto doomed = transactional_producer();
  const auto appender = plain_producer();
  send(*committer, committing, {"committed"});
  flush(*committer);
  {
    const auto frozen = freeze_broker();
    const auto retry = AllOf(Is(Outcome::retry), Says("127.0.0.1"));
    EXPECT_THAT(committer->commit(), retry);
    EXPECT_THAT(offset_sender->send_offsets({group}, {&offset, 1}), retry);
    send(*appender, plain, {"appended"});
    EXPECT_THAT(appender->flush(), retry);
    EXPECT_THAT(admin().offset_ranges({&plain, 1}).status, retry);
    EXPECT_THAT(doomed->send_offsets({name("group")}, {&offset, 1}), retry);
    doomed.reset();
  }
  commit(*committer);
  send_offset(*offset_sender, group, offset);
  commit(*offset_sender);
  flush(*appender);

  EXPECT_THAT(read_all(committing).values(), ElementsAre("committed"));
  EXPECT_THAT(read_all(plain).values(), ElementsAre("appended"));
  EXPECT_EQ(committed(group, committing), offset);
}

// As in the simulator's outage.
TEST_F(OwnCluster, AnOutageThatOutlastsATransactionFailsItWhileAPlainProducerWaits) {
  const TopicPartition timed = new_topic(2);
  const TopicPartition plain{timed.topic, 1};
  const auto producer = transactional_producer({}, 3s);
  const auto appender = plain_producer();
  send(*producer, timed, {"before"});
  flush(*producer);
  {
    const auto frozen = freeze_broker();
    send(*producer, timed, {"during"});
    send(*appender, plain, {"during"});
    EXPECT_THAT(try_flush(*producer), Is(Outcome::abortable));
    EXPECT_THAT(appender->flush(), Is(Outcome::retry));
  }
  EXPECT_THAT(try_abort(*producer), testing::AnyOf(Is(Outcome::ok), Is(Outcome::fenced)));
  flush(*appender);

  EXPECT_THAT(read_all(timed).values(), ElementsAre());
  EXPECT_THAT(read_all(plain).values(), ElementsAre("during"));
}

}  // namespace
}  // namespace weir::contract
