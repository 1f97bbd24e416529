// The producer's epoch is the only fence that the engine has, so moving a task rests on these.
#include "contract/log_fixture.hpp"

namespace weir::contract {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::IsEmpty;

class FencingContract : public LogFixture {
 protected:
  void fence() { transactional_producer(id_); }

  const TopicPartition output_ = new_topic();
  const std::string group_ = name("group");
  const std::string id_ = name("worker");
};

TEST_F(FencingContract, InitAbortsTheOpenTransactionOfAnEarlierHolder) {
  const auto zombie = transactional_producer(id_);
  send(*zombie, output_, {"zombie"});
  flush(*zombie);
  fence();

  // No waiting: init() has succeeded, so the abort marker is in the log.
  EXPECT_EQ(range_of(output_).end, 2);
  EXPECT_THAT(try_commit(*zombie), Is(Outcome::fenced));
  EXPECT_THAT(read_all(output_).values(), IsEmpty());
}

TEST_F(FencingContract, InitDropsOffsetsThatWereSentButNotCommitted) {
  const auto zombie = transactional_producer(id_);
  send_offset(*zombie, group_, {output_, 1});
  commit(*zombie);
  send_offset(*zombie, group_, {output_, 2});
  fence();

  EXPECT_THAT(try_commit(*zombie), Is(Outcome::fenced));
  EXPECT_EQ(committed(group_, output_), (CommittedOffset{output_, 1}));
}

TEST_F(FencingContract, AFencedProducerCannotStartAnotherTransaction) {
  const auto zombie = transactional_producer(id_);
  fence();

  EXPECT_THAT(try_send(*zombie, output_, record_of("zombie")), AnyOf(IsOk(), Is(Outcome::fenced)));
  EXPECT_THAT(commit_or_abort(*zombie), Is(Outcome::fenced));
  EXPECT_EQ(range_of(output_).end, 0);
}

TEST_F(FencingContract, AFencedProducerCannotCommitOffsetsAlone) {
  const auto zombie = transactional_producer(id_);
  fence();

  EXPECT_THAT(try_send_offset(*zombie, group_, {output_, 1}), Is(Outcome::fenced));
  EXPECT_EQ(committed(group_, output_), std::nullopt);
}

TEST_F(FencingContract, FencedIsTheAnswerToEveryLaterCall) {
  const auto zombie = transactional_producer(id_);
  send(*zombie, output_, {"zombie"});
  flush(*zombie);
  fence();
  ASSERT_THAT(try_commit(*zombie), Is(Outcome::fenced));

  EXPECT_THAT(try_send(*zombie, output_, record_of("more")), Is(Outcome::fenced));
  EXPECT_THAT(try_send_offset(*zombie, group_, {output_, 1}), Is(Outcome::fenced));
  EXPECT_THAT(try_flush(*zombie), Is(Outcome::fenced));
  EXPECT_THAT(try_commit(*zombie), Is(Outcome::fenced));
  EXPECT_THAT(try_abort(*zombie), Is(Outcome::fenced));
  EXPECT_THAT(until_done([&] { return zombie->init(); }), Is(Outcome::fenced));
}

TEST_F(FencingContract, OtherNamesAreUnharmed) {
  const auto bystander = transactional_producer();
  send(*bystander, output_, {"kept"});
  flush(*bystander);
  fence();
  commit(*bystander);

  EXPECT_THAT(read_all(output_).values(), ElementsAre("kept"));
}

TEST_F(FencingContract, ANewLeaderReadsEveryCommittedPlanAndNoOther) {
  const auto old_leader = transactional_producer(id_);
  send(*old_leader, output_, {"plan 1"});
  commit(*old_leader);
  send(*old_leader, output_, {"plan 2"});
  commit(*old_leader);
  send(*old_leader, output_, {"half of plan 3"});
  flush(*old_leader);

  const auto new_leader = transactional_producer(id_);
  EXPECT_THAT(read_all(output_).values(), ElementsAre("plan 1", "plan 2"));

  EXPECT_THAT(try_send(*old_leader, output_, record_of("rest of plan 3")),
              AnyOf(IsOk(), Is(Outcome::fenced)));
  EXPECT_THAT(commit_or_abort(*old_leader), Is(Outcome::fenced));
  send(*new_leader, output_, {"plan 3"});
  commit(*new_leader);
  EXPECT_THAT(read_all(output_).values(), ElementsAre("plan 1", "plan 2", "plan 3"));
}

TEST_F(FencingContract, ATransactionThatOutlastsItsTimeoutIsAbortedAndItsProducerFenced) {
  const auto slow = transactional_producer(id_, 2s);
  send(*slow, output_, {"late"});
  send_offset(*slow, group_, {output_, 1});
  flush(*slow);
  await_end(output_, 2);

  EXPECT_THAT(commit_or_abort(*slow), Is(Outcome::fenced));
  EXPECT_THAT(read_all(output_).values(), IsEmpty());
  EXPECT_EQ(committed(group_, output_), std::nullopt);
}

}  // namespace
}  // namespace weir::contract
