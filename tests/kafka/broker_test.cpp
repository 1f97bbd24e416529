// What a real broker shows of the adapter, beyond the contract that the simulator shares.
#include "contract/log_fixture.hpp"
#include "kafka/kafka_world.hpp"
#include "kafka/raw_client.hpp"
#include "weir/errors.hpp"
#include "world/foreign_producer.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A wait() that nothing ends would outlast the timeout of the whole test program.
constexpr Duration forever = 24h;

class Broker : public LogFixture {
 protected:
  kafka::KafkaLog& connect() { return dynamic_cast<kafka::KafkaLog&>(world().connect()); }
};

TEST_F(Broker, APlainCommitByANonMemberIsRefused) {
  const GroupOptions group = new_group();
  const CommittedOffset offset{new_topic(), 5};
  const auto member = join(group, "ada");
  await_leadership(*member);

  const RawClient outsider(test_brokers(), {{"group.id", group.group}});
  EXPECT_EQ(outsider.commit(offset.partition, 4), RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID);
  EXPECT_EQ(committed(group.group, offset.partition), std::nullopt);
}

TEST_F(Broker, TheSimulatorPlacesKeysAsEachOfLibrdkafkasPartitionersDoes) {
  std::vector<Bytes> keys{"\xff\xfe"};
  for (int number = 0; number < 100; ++number) keys.push_back("key " + std::to_string(number));
  for (const ProducerKind kind : {ProducerKind::librdkafka, ProducerKind::java}) {
    const std::string topic = new_topic(7).topic;
    std::map<std::string, std::string> properties;
    if (kind == ProducerKind::java) properties["partitioner"] = "murmur2_random";
    RawClient(test_brokers(), properties, RD_KAFKA_PRODUCER).produce(topic, keys);
    std::size_t found = 0;
    for (std::int32_t partition = 0; partition < 7; ++partition) {
      for (const Record& record : read_all({topic, partition}).records) {
        EXPECT_EQ(world::partition_by(kind, *record.key, 7), partition);
        ++found;
      }
    }
    EXPECT_EQ(found, keys.size());
  }
}

TEST_F(Broker, OtherClientsSeeTimestampZeroAsOneWithAMarker) {
  const TopicPartition partition = new_topic();
  append(partition, {{"k", "v", 0, {{"h", "x"}}}});

  EXPECT_EQ(RawClient(test_brokers()).fetch(partition, 0),
            (Record{"k", "v", 1, {{"h", "x"}, {"weir.zero", std::nullopt}}}));
}

TEST_F(Broker, ATimeStampedByTheBrokerStandsDespiteTheMarker) {
  const TopicPartition partition = new_topic(1, {{"message.timestamp.type", "LogAppendTime"}});
  append(partition, {{"k", "v", 0}});

  const Record read = read_all(partition).records.at(0);
  EXPECT_GT(read.timestamp, 1);
  EXPECT_EQ(read.headers, Headers());
}

struct Rejection {
  const char* name;
  TopicConfig topic_config;
  Record record;
  const char* cause;

  friend std::ostream& operator<<(std::ostream& out, const Rejection& rejection) {
    return out << rejection.name;
  }
};

class RejectedRecord : public LogFixture, public testing::WithParamInterface<Rejection> {
 protected:
  void expect_refusal_then_recovery(Producer& producer) {
    const TopicPartition strict = new_topic(1, GetParam().topic_config);
    const TopicPartition lenient = new_topic();
    ASSERT_THAT(try_send(producer, strict, GetParam().record), IsOk());

    const auto refusal = AllOf(Is(Outcome::refused), Says(strict.topic), Says(GetParam().cause));
    EXPECT_THAT(try_commit(producer), refusal);
    EXPECT_THAT(try_send(producer, lenient, record_of("too early")), refusal);
    abort(producer);
    send(producer, lenient, {"after"});
    commit(producer);
    EXPECT_THAT(read_all(lenient).values(), ElementsAre("after"));
  }
};

TEST_P(RejectedRecord, FailsATransactionNamingTopicAndCause) {
  expect_refusal_then_recovery(*transactional_producer());
}

TEST_P(RejectedRecord, FailsAPlainProducerNamingTopicAndCause) {
  expect_refusal_then_recovery(*plain_producer());
}

INSTANTIATE_TEST_SUITE_P(ByTheBroker, RejectedRecord,
                         testing::Values(Rejection{"TooLarge",
                                                   {{"max.message.bytes", "1000"}},
                                                   record_of(std::string(2'000, 'x')),
                                                   "too large"},
                                         Rejection{"TooOld",
                                                   {{"message.timestamp.before.max.ms", "1000"}},
                                                   record_of("from 1970"),
                                                   "timestamp"},
                                         Rejection{"NoKeyToCompactBy",
                                                   {{"cleanup.policy", "compact"}},
                                                   {std::nullopt, "v", some_time},
                                                   "validate record"}),
                         testing::PrintToStringParamName());

TEST_F(Broker, ATransactionOnAMissingTopicIsRefusedBeforeItTimesOut) {
  const TopicPartition missing{name("missing"), 0};
  const auto producer = transactional_producer({}, ProducerOptions().transaction_timeout);
  send(*producer, missing, {"v"});

  EXPECT_THAT(try_commit(*producer), AllOf(Is(Outcome::refused), Says(missing.topic)));
  EXPECT_THAT(try_abort(*producer), IsOk());
  EXPECT_FALSE(topic_exists(missing.topic));
}

TEST_F(Broker, ATransactionTimeoutAboveTheBrokersLimitIsRefused) {
  const auto producer = log().make_producer({name("worker"), true, 24h});

  EXPECT_THAT(until_done([&] { return producer->init(); }),
              AllOf(Is(Outcome::refused), Says("timeout")));
}

TEST_F(Broker, ASessionTimeoutBelowTheBrokersLimitThrows) {
  const auto member = join(new_group(100ms), "ada");

  EXPECT_THAT([&] { await_leadership(*member); }, ThrowsMessage<Error>(HasSubstr("timeout")));
}

TEST_F(Broker, MoreReplicasThanBrokersAreRefused) {
  const TopicSpec spec{.name = name("topic"), .replication_factor = 9};

  EXPECT_THAT(until_done([&] { return admin().create_topic(spec); }),
              AllOf(Is(Outcome::refused), Says(spec.name)));
}

TEST_F(Broker, AMemberWaitsForItsElectionTopicAndDoesNotCreateIt) {
  const GroupOptions group{.group = name("group"), .election_topic = name("election")};
  const auto member = join(group, "ada");
  // By the time that a later member leads elsewhere, this one has asked for its topic.
  await_leadership(*join(new_group(), "bob"));
  EXPECT_FALSE(topic_exists(group.election_topic));

  must([&] { return admin().create_topic({.name = group.election_topic}); });
  await_leadership(*member);
}

TEST_F(Broker, ARecordEndsTheWait) {
  const TopicPartition partition = new_topic();
  kafka::KafkaLog& sleeper = connect();
  const auto consumer = sleeper.make_consumer(name("reader"));
  const auto reader = consumer->open(partition, 0);
  while (reader->next() != ReadState::caught_up) sleeper.wait(forever);

  const auto producer = plain_producer();
  send(*producer, partition, {"news"});
  int wakings = 0;
  for (; reader->next() != ReadState::record; ++wakings) sleeper.wait(forever);
  EXPECT_EQ(reader->record().value, "news");
  // One for the record, and at most one left over from catching up: there is no busy loop.
  EXPECT_LE(wakings, 2);
}

TEST_F(Broker, AnElectionEndsTheWait) {
  GroupOptions group = new_group();
  group.name = "ada";
  kafka::KafkaLog& sleeper = connect();
  Membership member;
  member.join(sleeper, group);

  int wakings = 0;
  for (; !member.view().leader; ++wakings) sleeper.wait(forever);
  EXPECT_LE(wakings, 1);
}

}  // namespace
}  // namespace weir::contract
