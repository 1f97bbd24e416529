// What one transactional producer's commits and aborts leave in the log.
#include "contract/log_fixture.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;

class TransactionContract : public LogFixture {
 protected:
  const TopicPartition partition_ = new_topic(2);
  const TopicPartition sibling_{partition_.topic, 1};
  const std::string group_ = name("group");
  const std::unique_ptr<Producer> producer_ = transactional_producer();
};

TEST_F(TransactionContract, EachCommitTakesAnOffsetOnEachPartitionThatItWroteTo) {
  send(*producer_, partition_, {"a", "b"});
  send(*producer_, sibling_, {"x"});
  commit(*producer_);
  send(*producer_, partition_, {"c"});
  commit(*producer_);
  await_end(partition_, 5);
  await_end(sibling_, 2);

  const Reading reading = read_all(partition_);
  EXPECT_THAT(reading.values(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(reading.offsets, ElementsAre(0, 1, 3));
  EXPECT_EQ(reading.position, 5);
  EXPECT_EQ(producer_->acknowledged_end(producer_->topic(partition_.topic), 0), 4);
}

TEST_F(TransactionContract, ReadersStopAtAnOpenTransactionThatTheHighWatermarkCounts) {
  append(partition_, {record_of("before")});
  send(*producer_, partition_, {"open"});
  flush(*producer_);
  append(partition_, {record_of("behind")});
  EXPECT_EQ(range_of(partition_).end, 3);

  const auto consumer = log().make_consumer(name("reader"));
  const auto reader = consumer->open(partition_, 0);
  EXPECT_THAT(read_to(*reader, 1).values(), ElementsAre("before"));
  await_state(*reader, ReadState::caught_up);
  EXPECT_EQ(reader->position(), 1);

  commit(*producer_);
  EXPECT_THAT(read_to(*reader, 4).values(), ElementsAre("open", "behind"));
}

TEST_F(TransactionContract, CallsThatDoNotBlockGetThereWhenRepeated) {
  for (const Offset round : {1, 2, 3}) {
    send(*producer_, partition_, {std::to_string(round)});
    producer_->set_blocking(false);
    // The last round finishes with calls that block.
    std::ignore = producer_->flush();
    producer_->set_blocking(round == 3);
    flush(*producer_);
    EXPECT_EQ(producer_->acknowledged_end(producer_->topic(partition_.topic), 0), (2 * round) - 1);
    send_offset(*producer_, group_, {sibling_, round});
    commit(*producer_);
    await_end(partition_, 2 * round);
    EXPECT_EQ(committed(group_, sibling_).value_or(CommittedOffset()).offset, round);
  }
  EXPECT_THAT(read_all(partition_).values(), ElementsAre("1", "2", "3"));
}

TEST_F(TransactionContract, ThePositionPassesAnAbortedTail) {
  send(*producer_, partition_, {"kept"});
  commit(*producer_);
  send(*producer_, partition_, {"lost", "lost too"});
  flush(*producer_);
  abort(*producer_);
  await_end(partition_, 5);

  const Reading reading = read_all(partition_);
  EXPECT_THAT(reading.values(), ElementsAre("kept"));
  EXPECT_EQ(reading.position, 5);
}

TEST_F(TransactionContract, ThePositionPassesAnAbortedTailThatWasCompactedAway) {
  const TopicPartition changelog = new_compacted_topic();
  send(*producer_, changelog, {"old", "new"});
  commit(*producer_);
  send(*producer_, changelog, {"lost"});
  flush(*producer_);
  abort(*producer_);
  await_end(changelog, 5);
  // An open transaction closes the segment, and offers no record that could move the position.
  ASSERT_THAT(try_send(*producer_, changelog, record_of("open", "other", a_day_later)), IsOk());
  flush(*producer_);

  eventually("the log is compacted", [&] {
    world().compact(changelog.topic);
    return read_to(changelog, 5).records.size() == 1;
  });
  const Reading reading = read_to(changelog, 5);
  EXPECT_THAT(reading.values(), ElementsAre("new"));
  EXPECT_EQ(reading.position, 5);
}

TEST_F(TransactionContract, AProducerIsUsableAfterAnAbort) {
  send(*producer_, partition_, {"in the log"});
  flush(*producer_);
  send(*producer_, partition_, {"perhaps still queued"});
  abort(*producer_);
  send(*producer_, partition_, {"kept"});
  commit(*producer_);

  EXPECT_THAT(read_all(partition_).values(), ElementsAre("kept"));
}

TEST_F(TransactionContract, CommitAndAbortWithNothingOpenLeaveNoMarker) {
  EXPECT_THAT(try_commit(*producer_), IsOk());
  EXPECT_THAT(try_abort(*producer_), IsOk());
  send(*producer_, partition_, {"a"});
  commit(*producer_);
  EXPECT_THAT(try_commit(*producer_), IsOk());
  EXPECT_THAT(try_abort(*producer_), IsOk());
  send(*producer_, partition_, {"b"});
  commit(*producer_);

  EXPECT_THAT(read_all(partition_).offsets, ElementsAre(0, 2));
}

TEST_F(TransactionContract, AnOversizedRecordIsRefusedWithoutFailingTheTransaction) {
  send(*producer_, partition_, {"before"});
  EXPECT_THAT(try_send(*producer_, partition_, record_of(std::string(2'000'000, 'x'))),
              AllOf(Is(Outcome::refused), Says(partition_.topic)));
  send(*producer_, partition_, {"after"});
  commit(*producer_);

  EXPECT_THAT(read_all(partition_).values(), ElementsAre("before", "after"));
}

TEST_F(TransactionContract, OffsetsArePendingUntilTheCommit) {
  const CommittedOffset offset{partition_, 7, "times"};
  send_offset(*producer_, group_, offset);

  // Only the partition that the transaction holds is unsettled.
  EXPECT_EQ(committed(group_, sibling_), std::nullopt);
  EXPECT_THAT(admin().committed_offsets(group_, {&partition_, 1}).status, Is(Outcome::retry));
  commit(*producer_);
  EXPECT_EQ(committed(group_, partition_), offset);
}

TEST_F(TransactionContract, AnAbortLeavesTheEarlierOffset) {
  send_offset(*producer_, group_, {partition_, 1, "first"});
  commit(*producer_);
  send_offset(*producer_, group_, {partition_, 2, "second"});
  abort(*producer_);

  EXPECT_EQ(committed(group_, partition_), (CommittedOffset{partition_, 1, "first"}));
}

TEST_F(TransactionContract, CommittedOffsetsComeInTheOrderAskedAndBelongToOneGroup) {
  const TopicPartition untouched = new_topic();
  const std::vector<CommittedOffset> offsets{{partition_, 0, ""}, {sibling_, 9, "nine"}};
  must([&] { return producer_->send_offsets({group_}, offsets); });
  commit(*producer_);

  const std::vector asked{sibling_, untouched, partition_};
  EXPECT_THAT(value_of([&] { return admin().committed_offsets(group_, asked); }),
              ElementsAre(offsets[1], std::nullopt, offsets[0]));
  EXPECT_EQ(committed(name("other-group"), sibling_), std::nullopt);
}

TEST_F(TransactionContract, OffsetMetadataFitsUpToItsLimit) {
  const CommittedOffset longest{partition_, 1, std::string(4096, 'm')};
  send_offset(*producer_, group_, longest);
  commit(*producer_);
  EXPECT_THAT(try_send_offset(*producer_, group_, {partition_, 2, std::string(4097, 'm')}),
              Is(Outcome::refused));
  abort(*producer_);

  EXPECT_EQ(committed(group_, partition_), longest);
}

TEST_F(TransactionContract, DestroyingAProducerCommitsNothing) {
  const std::string id = name("worker");
  {
    const auto doomed = transactional_producer(id);
    send(*doomed, partition_, {"lost"});
    flush(*doomed);
  }
  transactional_producer(id);

  EXPECT_THAT(read_all(partition_).values(), IsEmpty());
}

}  // namespace
}  // namespace weir::contract
