// What the plain clients do, on the simulator and on a real broker alike.
#include <set>

#include "clients/world.hpp"

namespace weir::plain {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

class Clients : public InAWorld {
 protected:
  // It commits only when told to, and starts at the beginning, unless `more` says otherwise.
  std::unique_ptr<Consumer> member(Properties more = {}, RebalanceListener listener = {},
                                   const std::vector<std::string>& topics = {}) {
    more.insert(
        {{"group.id", group_}, {"enable.auto.commit", "false"}, {"auto.offset.reset", "earliest"}});
    auto consumer = std::make_unique<Consumer>(world_->connect(), more);
    consumer->subscribe(topics.empty() ? std::vector{topic_} : topics, std::move(listener));
    return consumer;
  }

  std::optional<Offset> committed() {
    return Consumer(process_, {{"group.id", group_}}).committed(first_);
  }

  void await_assignment(Consumer& consumer) {
    poll_until({&consumer}, [&](std::size_t) { return !consumer.assignment().empty(); });
  }

  // How many partitions each has, once all have been told and every partition is someone's.
  std::multiset<std::size_t> shares(int members, const std::vector<std::string>& topics,
                                    std::size_t partitions, const Properties& more = {}) {
    std::vector<std::unique_ptr<Consumer>> owned;
    std::vector<Consumer*> consumers;
    std::set<int> told;
    for (int i = 0; i < members; ++i) {
      owned.push_back(member(more,
                             {.on_assigned = [&, i](const auto&) { told.insert(i); },
                              .on_revoked = [&, i](const auto&) { told.erase(i); }},
                             topics));
      consumers.push_back(owned.back().get());
    }
    std::multiset<TopicPartition> held;
    poll_until(consumers, [&](std::size_t) {
      held.clear();
      for (Consumer* each : consumers) {
        for (const TopicPartition& partition : each->assignment()) held.insert(partition);
      }
      return std::ssize(told) == members && held.size() >= partitions;
    });
    EXPECT_EQ(std::set(held.begin(), held.end()).size(), held.size()) << "one has two owners";
    std::multiset<std::size_t> sizes;
    for (Consumer* each : consumers) sizes.insert(each->assignment().size());
    return sizes;
  }

  std::string group_ = world_->new_name();
  std::string topic_ = world_->new_topic(1);
  TopicPartition first_{topic_, 0};
};

TEST_F(Clients, MembersShareThePartitionsAndASpareOneIsToldOfNone) {
  EXPECT_THAT(shares(3, {world_->new_topic(2)}, 2), ElementsAre(0, 1, 1));
}

TEST_F(Clients, RangeGivesOneMemberTheOddPartitionOfEachTopicAndRoundRobinDoesNot) {
  const std::vector topics{world_->new_topic(3), world_->new_topic(3)};
  EXPECT_THAT(shares(2, topics, 6), ElementsAre(2, 4));
  group_ = world_->new_name();
  EXPECT_THAT(shares(2, topics, 6, {{"partition.assignment.strategy", "roundrobin"}}),
              ElementsAre(3, 3));
}

TEST_F(Clients, AGroupRefusesAMemberWithAnotherStrategy) {
  const auto ada = member();
  await_assignment(*ada);
  const auto bob = member({{"partition.assignment.strategy", "roundrobin"}});
  EXPECT_THROW(read(*bob, 1), ClientError);
}

TEST_F(Clients, EachGroupGetsEverythingAndHasItsOwnOffsets) {
  produce(topic_, 0, {"a", "b"});
  const auto ours = member();
  const auto theirs = member({{"group.id", world_->new_name()}});
  EXPECT_THAT(read(*ours, 2), ElementsAre("a", "b"));
  ours->commit_sync();
  EXPECT_THAT(read(*theirs, 2), ElementsAre("a", "b"));
  EXPECT_EQ(ours->committed(first_), 2);
  EXPECT_EQ(theirs->committed(first_), std::nullopt);
}

TEST_F(Clients, ACommitInOnRevokedIsWhereTheNextOwnerStarts) {
  produce(topic_, 0, {"a", "b"});
  std::vector<std::string> events;
  std::unique_ptr<Consumer> ada;
  ada = member({}, {.on_assigned = [&](const auto&) { events.emplace_back("assigned"); },
                    .on_revoked =
                        [&](const Partitions& partitions) {
                          events.emplace_back("revoked");
                          EXPECT_THAT(partitions, ElementsAre(first_));
                          ada->commit_sync();
                        },
                    .on_lost = [&](const auto&) { events.emplace_back("lost"); }});
  read(*ada, 2);
  const auto bob = member();
  EXPECT_THAT(poll_until({ada.get(), bob.get()}, [&](std::size_t) { return events.size() == 3; }),
              IsEmpty());
  EXPECT_THAT(events, ElementsAre("assigned", "revoked", "assigned"));
  ada->close();
  produce(topic_, 0, {"c"});
  EXPECT_THAT(read(*bob, 1), ElementsAre("c"));
}

TEST_F(Clients, AListenerThatThrowsDoesNotHoldTheGroupUp) {
  produce(topic_, 0, {"a"});
  const auto ada = member({}, {.on_revoked = [](const auto&) { throw std::logic_error("no"); }});
  read(*ada, 1);
  const auto bob = member();
  EXPECT_THROW(read(*ada, 1), std::logic_error);
  EXPECT_THAT(poll_until({ada.get(), bob.get()}, [](std::size_t got) { return got > 0; }),
              ElementsAre("a"));
}

TEST_F(Clients, AnAutomaticCommitTakesAPollAndCoversOnlyEarlierOnes) {
  produce(topic_, 0, {"a", "b", "c"});
  const auto consumer = member({{"enable.auto.commit", "true"},
                                {"auto.commit.interval.ms", "2000"},
                                {"max.poll.records", "1"}});
  EXPECT_THAT(read(*consumer, 1), ElementsAre("a"));
  const Timestamp overdue = process_.now() + 2'500;
  eventually([&] { return process_.now() > overdue; });
  EXPECT_EQ(committed().value_or(0), 0);

  EXPECT_THAT(read(*consumer, 1), ElementsAre("b"));
  eventually([&] { return committed() > 0; });
  EXPECT_EQ(committed(), 1);
  consumer->close();
  EXPECT_EQ(committed(), 2);
}

TEST_F(Clients, ADestructorLeavesTheGroupButCommitsNothing) {
  produce(topic_, 0, {"a"});
  // Waiting for this session to end would outlast the test's patience.
  read(*member({{"enable.auto.commit", "true"},
                {"auto.commit.interval.ms", "600000"},
                {"session.timeout.ms", "300000"}}),
       1);
  EXPECT_THAT(read(*member(), 1), ElementsAre("a"));
}

TEST_F(Clients, AsynchronousCommitsKeepTheirOrderAndAreToldInsideALaterCall) {
  const auto consumer = member();
  await_assignment(*consumer);
  std::vector<Offset> told;
  const auto tell = [&](const CommitResult& result) {
    EXPECT_EQ(result.error, "");
    told.push_back(result.offsets.at(first_));
  };
  consumer->commit_async({{first_, 5}}, tell);
  eventually([&] { return committed() == 5; });
  EXPECT_THAT(told, IsEmpty());
  for (const Offset offset : {9, 8, 7}) consumer->commit_async({{first_, offset}}, tell);
  consumer->close();
  EXPECT_THAT(told, ElementsAre(5, 9, 8, 7));
  EXPECT_EQ(committed(), 7);
}

TEST_F(Clients, AMemberThatStopsPollingLosesItsPartitionsAndCannotCommit) {
  produce(topic_, 0, {"a"});
  const Properties brief{{"session.timeout.ms", "6000"}, {"max.poll.interval.ms", "6000"}};
  Partitions lost;
  const auto slow =
      member(brief, {.on_revoked = [](const auto&) { FAIL(); },
                     .on_lost = [&](const Partitions& partitions) { lost = partitions; }});
  read(*slow, 1);
  Producer producer(process_, {{"transactional.id", world_->new_name()}});
  const auto heir = member(brief);
  EXPECT_THAT(read(*heir, 1), ElementsAre("a"));

  EXPECT_THROW(slow->commit_sync(), CommitFailed);
  producer.begin_transaction();
  EXPECT_THROW(producer.send_offsets(*slow), SendFailed);
  EXPECT_THROW(producer.commit_transaction(), SendFailed);
  producer.abort_transaction();
  std::string error;
  slow->commit_async([&](const CommitResult& result) { error = result.error; });
  poll_until({slow.get()}, [&](std::size_t) { return !lost.empty() && !error.empty(); });
  EXPECT_THAT(lost, ElementsAre(first_));
  EXPECT_EQ(committed(), std::nullopt);
}

TEST_F(Clients, CloseTellsOfPartitionsThatAreLostAsLost) {
  const Properties brief{{"session.timeout.ms", "6000"}, {"max.poll.interval.ms", "6000"}};
  Partitions lost;
  const auto slow = member(brief, {.on_revoked = [](const auto&) { FAIL(); },
                                   .on_lost = [&](const Partitions& all) { lost = all; }});
  await_assignment(*slow);
  await_assignment(*member(brief));
  slow->close();
  EXPECT_THAT(lost, ElementsAre(first_));
}

TEST_F(Clients, AStopThatCameEarlierCutsAPollAndASleepShort) {
  Consumer consumer(process_, {{"group.id", group_}});
  consumer.subscribe({topic_});
  process_.stop();
  EXPECT_THAT(consumer.poll(Duration::max()), IsEmpty());
  process_.sleep(Duration::max());
  EXPECT_TRUE(process_.stopping());
}

TEST_F(Clients, ACommitForAPartitionThatThereIsNotIsRefused) {
  const auto consumer = member();
  await_assignment(*consumer);
  EXPECT_THAT([&] { consumer->commit_sync({{{topic_, 7}, 1}}); },
              ThrowsMessage<ClientError>(HasSubstr(topic_)));
}

TEST_F(Clients, SeeksAndPausesDecideWhatAPollGives) {
  produce(topic_, 0, {"a", "b", "c"});
  std::unique_ptr<Consumer> consumer;
  consumer = member({}, {.on_assigned = [&](const auto&) { consumer->seek(first_, 2); }});
  EXPECT_THAT(read(*consumer, 1), ElementsAre("c"));
  consumer->commit_sync({{first_, 1}});
  consumer->seek_to_beginning({first_});
  EXPECT_EQ(consumer->position(first_), 0);
  consumer->pause({first_});
  EXPECT_THAT(consumer->poll(500ms), IsEmpty());
  consumer->resume({first_});
  EXPECT_THAT(read(*consumer, 3), ElementsAre("a", "b", "c"));
  consumer->seek_to_committed({first_});
  EXPECT_THAT(read(*consumer, 2), ElementsAre("b", "c"));
  consumer->seek(first_, 0);
  consumer->seek_to_end({first_});
  EXPECT_EQ(consumer->position(first_), 3);
  // Outside the log, auto.offset.reset decides.
  consumer->seek(first_, 100);
  EXPECT_THAT(read(*consumer, 3), ElementsAre("a", "b", "c"));
}

TEST_F(Clients, WithNoOffsetLatestSkipsWhatIsThereAndNoneThrowsUntilASeek) {
  produce(topic_, 0, {"old"});
  const auto latest = member({{"auto.offset.reset", "latest"}, {"group.id", world_->new_name()}});
  await_assignment(*latest);
  EXPECT_EQ(latest->position(first_), 1);
  produce(topic_, 0, {"new"});
  EXPECT_THAT(read(*latest, 1), ElementsAre("new"));

  const auto none = member({{"auto.offset.reset", "none"}});
  EXPECT_THAT([&] { read(*none, 1); }, testing::Throws<NoOffset>(testing::Field(
                                           &NoOffset::partitions, ElementsAre(first_))));
  EXPECT_THROW(none->poll(0ms), NoOffset);
  none->seek(first_, 1);
  EXPECT_THAT(read(*none, 1), ElementsAre("new"));
}

TEST_F(Clients, ATransactionShowsItsMessagesAndOffsetsOnlyIfItCommits) {
  produce(topic_, 0, {"a"});
  const std::string out = world_->new_topic(1);
  const auto consumer = member();
  read(*consumer, 1);
  Producer producer(process_, {{"transactional.id", world_->new_name()}});
  producer.begin_transaction();
  producer.send({.topic = out, .value = "aborted"});
  producer.send_offsets(*consumer);
  producer.flush();
  producer.abort_transaction();
  EXPECT_EQ(committed(), std::nullopt);

  producer.begin_transaction();
  producer.send({.topic = out, .value = "committed"});
  producer.send_offsets(*consumer);
  producer.commit_transaction();
  EXPECT_EQ(committed(), 1);
  EXPECT_THAT(read(*member({{"group.id", world_->new_name()}}, {}, {out}), 1),
              ElementsAre("committed"));
}

TEST_F(Clients, ANewProducerWithTheSameIdFencesTheOld) {
  const Properties id{{"transactional.id", world_->new_name()}};
  Producer old(process_, id);
  old.begin_transaction();
  old.send({.topic = topic_, .value = "old"});
  old.flush();
  Producer heir(world_->connect(), id);
  EXPECT_THROW(old.commit_transaction(), Fenced);
  EXPECT_THROW(old.begin_transaction(), Fenced);
  heir.begin_transaction();
  heir.send({.topic = topic_, .value = "new"});
  heir.commit_transaction();
  EXPECT_THAT(read(*member(), 1), ElementsAre("new"));
}

TEST_F(Clients, AMessageThatIsTooLargeFailsItsTransactionButNoPlainProducer) {
  const Message huge{.topic = topic_, .value = std::string(2'000'000, 'x')};
  Producer transactional(process_, {{"transactional.id", world_->new_name()}});
  transactional.begin_transaction();
  transactional.send({.topic = topic_, .value = "half"});
  EXPECT_THROW(transactional.send(huge), SendFailed);
  EXPECT_THROW(transactional.commit_transaction(), SendFailed);
  transactional.abort_transaction();

  Producer producer(process_, {});
  producer.send({.topic = topic_, .value = "before"});
  EXPECT_THROW(producer.send(huge), ClientError);
  producer.send({.topic = topic_, .value = "after"});
  producer.flush();
  EXPECT_THAT(read(*member(), 2), ElementsAre("before", "after"));
}

TEST_F(Clients, AMessageKeepsItsPartsAndEachPartitionerItsChoice) {
  const std::string topic = world_->new_topic(3);
  // murmur2("abc") is 479470107, as in Kafka's own tests; the CRC-32 of "123456789" is 0xCBF43926.
  const Message by_java{
      topic, "abc", std::nullopt, 479470107 % 3, 0, {{"h", "1"}, {"h", std::nullopt}}, 0};
  const Message by_crc{topic, "123456789", "", 0xCBF43926U % 3, 1234, {}, 0};
  for (auto [message, partitioner] :
       {std::pair{by_java, "murmur2_random"}, {by_crc, "consistent_random"}}) {
    Producer producer(process_, {{"partitioner", partitioner}});
    message.partition = -1;
    producer.send(message);
    producer.flush();
  }
  const auto consumer = member({}, {}, {topic});
  std::vector<Message> got;
  eventually([&] {
    for (const Message& message : consumer->poll(100ms)) got.push_back(message);
    return got.size() >= 2;
  });
  EXPECT_THAT(got, UnorderedElementsAre(by_java, by_crc));
}

TEST_F(Clients, AWrongPropertyIsRefusedByName) {
  const auto refused = [&](const Properties& properties, const std::string& words) {
    EXPECT_THAT([&] { member(properties); }, ThrowsMessage<ConfigError>(HasSubstr(words)));
  };
  refused({{"auto.offset.rest", "none"}}, "Did you mean 'auto.offset.reset'?");
  refused({{"bootstrap.servers", "127.0.0.1:1"}}, "go to connect()");
  refused({{"auto.offset.reset", "first"}}, "earliest");
  refused({{"max.poll.records", "0"}}, "max.poll.records is '0'");
  refused({{"max.poll.interval.ms", "10000"}}, "below session.timeout.ms");
  refused({{"isolation.level", "read_uncommitted"}}, "read_committed");
  refused({{"partition.assignment.strategy", "cooperative-sticky"}}, "roundrobin");
  refused({{"group.id", ""}}, "group.id");
  EXPECT_THROW(Producer(process_, {{"transactional.id", ""}}), ConfigError);
}

TEST_F(Clients, ACallOutOfPlaceSaysWhatIsWrong) {
  const auto says = [](const std::string& words) { return ThrowsMessage<Error>(HasSubstr(words)); };
  Consumer idle(process_, {{"group.id", group_}});
  EXPECT_THAT([&] { idle.poll(0ms); }, says("has not subscribed"));
  EXPECT_THAT([&] { idle.subscribe({"a b"}); }, says("'a b'"));
  EXPECT_THAT([&] { idle.seek(first_, 0); }, says("is not assigned"));
  Producer producer(process_, {{"max.block.ms", "500"}});
  EXPECT_THAT([&] { producer.begin_transaction(); }, says("transactional.id"));
  EXPECT_THAT([&] { producer.send({.topic = topic_, .partition = 1}); }, says("no partition 1"));
  EXPECT_THAT([&] { producer.send({.topic = "no-such-topic"}); },
              ThrowsMessage<TimedOut>(AllOf(HasSubstr("'no-such-topic'"), HasSubstr("500 ms"))));
  Producer transactional(process_, {{"transactional.id", world_->new_name()}});
  EXPECT_THAT([&] { transactional.send({.topic = topic_}); }, says("outside a transaction"));
  transactional.begin_transaction();
  EXPECT_THAT([&] { transactional.send_offsets(idle); }, says("enable.auto.commit=false"));
  EXPECT_THAT([&] { transactional.send({.topic = "a b"}); }, says("'a b'"));
  EXPECT_THROW(transactional.commit_transaction(), SendFailed);
  idle.close();
  EXPECT_THAT([&] { idle.poll(0ms); }, says("closed"));

  std::unique_ptr<Consumer> nested;
  nested = member({}, {.on_assigned = [&](const auto&) { nested->poll(0ms); }});
  EXPECT_THAT([&] { read(*nested, 1); }, says("from a listener"));
}

}  // namespace
}  // namespace weir::plain
