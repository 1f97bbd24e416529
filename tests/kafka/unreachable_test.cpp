// With no broker, every call and every destructor must return. One that hangs times the run out.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "contract/status_matchers.hpp"
#include "coordination/membership.hpp"
#include "kafka/closed_port.hpp"
#include "kafka/kafka_world.hpp"
#include "kafka/polling.hpp"
#include "weir/errors.hpp"

namespace weir::contract {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr RecordView any_record{.value = "v", .timestamp = 1};

class Unreachable : public testing::Test {
 protected:
  auto retry_with_the_cause() const {
    return AllOf(Is(Outcome::retry), Says("Connection refused"), Says(port_.address()));
  }

  ClosedPort port_;
  RecordingLogger logger_;
  const std::unique_ptr<kafka::KafkaLog> log_ =
      kafka::connect_to_kafka({.common = {{"bootstrap.servers", port_.address()}},
                               .producer = {{"queue.buffering.max.messages", "2"}}},
                              logger_);
  const TopicPartition partition_{"topic", 0};
};

TEST_F(Unreachable, AskingAboutTopicsSaysWhy) {
  EXPECT_THAT(log_->admin().describe_topics({&partition_.topic, 1}).status, retry_with_the_cause());
  EXPECT_THAT(log_->admin().offset_ranges({&partition_, 1}).status, retry_with_the_cause());
}

TEST_F(Unreachable, AskingAboutAGroupSaysWhy) {
  EXPECT_THAT(log_->admin().committed_offsets("group", {&partition_, 1}).status,
              retry_with_the_cause());
}

TEST_F(Unreachable, InitSaysWhy) {
  const auto producer = log_->make_producer({.name = "worker", .transactional = true});

  EXPECT_THAT(producer->init(), retry_with_the_cause());
  EXPECT_THAT(producer->send(producer->topic("topic"), 0, any_record), Is(Outcome::refused));
}

TEST_F(Unreachable, AFullQueueAsksForARetryUntilItIsDropped) {
  const auto producer = log_->make_producer({.name = "plain"});
  ASSERT_THAT(producer->init(), IsOk());
  const TopicHandle topic = producer->topic("topic");
  ASSERT_THAT(producer->send(topic, 0, any_record), IsOk());
  ASSERT_THAT(producer->send(topic, 0, any_record), IsOk());

  EXPECT_THAT(producer->flush(), retry_with_the_cause());
  EXPECT_THAT(producer->send(topic, 0, any_record), AllOf(retry_with_the_cause(), Says("full")));
  EXPECT_THAT(producer->abort(), IsOk());
  EXPECT_THAT(producer->send(topic, 0, any_record), IsOk());
}

TEST_F(Unreachable, TheMarkerHeaderIsReserved) {
  const auto producer = log_->make_producer({.name = "plain"});
  const Record record{"k", "v", 1, {{"weir.zero", std::nullopt}}};

  EXPECT_THAT(producer->send(producer->topic("topic"), 0, record.view()),
              AllOf(Is(Outcome::refused), Says("weir.zero")));
}

TEST_F(Unreachable, AReaderWaitsAndKeepsItsPartitionToItself) {
  const auto consumer = log_->make_consumer("reader");
  const auto reader = consumer->open(partition_, 5);

  EXPECT_EQ(reader->next(), ReadState::waiting);
  EXPECT_EQ(reader->position(), 5);
  EXPECT_THROW(consumer->open(partition_, 0), Error);
}

TEST_F(Unreachable, AMemberNeverJoinsAndCanStillLeave) {
  coordination::Membership member;
  member.join(*log_, {"group", "ada", "election"});
  poll_until(*log_, [&] { return !logger_.lines().empty(); });

  EXPECT_EQ(member.view().generation, 0);
  // A leave that waited for a broker would outlast the timeout of the whole test program.
  member.leave(24h);
}

TEST_F(Unreachable, ManyClientsFailingManyTimesLogOneLine) {
  const auto consumer = log_->make_consumer("reader");
  const auto reader = consumer->open(partition_, 0);
  coordination::Membership member;
  member.join(*log_, {"group", "ada", "election"});
  ASSERT_THAT(log_->admin().create_topic({.name = "topic"}), retry_with_the_cause());

  EXPECT_THAT(logger_.lines(), ElementsAre(HasSubstr("Connection refused")));
}

TEST_F(Unreachable, WakingEndsAWaitThatHasBegunOrIsYetToBegin) {
  log_->wake();
  log_->wait(24h);

  std::atomic<bool> woken = false;
  const std::jthread waker([&] {
    woken = true;
    log_->wake();
  });
  log_->wait(24h);
  EXPECT_TRUE(woken);
}

}  // namespace
}  // namespace weir::contract
