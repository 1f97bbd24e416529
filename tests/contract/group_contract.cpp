// Membership, elections, and commits to a group that has members.
#include <algorithm>

#include "contract/log_fixture.hpp"

namespace weir::contract {
namespace {

using testing::IsEmpty;

class GroupContract : public LogFixture {
 protected:
  const GroupOptions group_ = new_group();
};

TEST_F(GroupContract, AGroupThatNobodyJoinedIsStableAndEmpty) {
  const GroupDescription description = describe(group_);
  EXPECT_TRUE(description.stable);
  EXPECT_THAT(description.members, IsEmpty());
}

TEST_F(GroupContract, ALoneMemberLeads) {
  const auto member = join(group_, "ada");
  await_leadership(*member);

  EXPECT_GE(member->view().generation, 1);
  EXPECT_NE(member->view().member_id, "");
  await_members(group_, {"ada"});
}

TEST_F(GroupContract, EveryMemberSeesARebalanceAndExactlyOneLeads) {
  const auto cy = join(group_, "cy");
  await_leadership(*cy);
  const GroupView alone = cy->view();
  const auto ada = join(group_, "ada");
  const auto bob = join(group_, "bob");
  await_members(group_, {"ada", "bob", "cy"});

  eventually("all have completed the rebalance, and one leads", [&] {
    const std::vector views{ada->view(), bob->view(), cy->view()};
    return views[0].generation > 0 && views[1].generation > 0 &&
           views[2].generation > alone.generation &&
           std::ranges::count(views, true, &GroupView::leader) == 1;
  });
  EXPECT_EQ(cy->view().member_id, alone.member_id);
  EXPECT_NE(ada->view().member_id, bob->view().member_id);
}

TEST_F(GroupContract, LeavingSparesTheGroupTheSessionTimeout) {
  // Far longer than any wait of this test.
  const GroupOptions patient = new_group(5min);
  const auto ada = join(patient, "ada");
  const auto bob = join(patient, "bob");
  await_members(patient, {"ada", "bob"});
  eventually("one leads", [&] { return ada->view().leader != bob->view().leader; });
  const bool ada_leads = ada->view().leader;
  Membership& leader = ada_leads ? *ada : *bob;

  leader.leave(default_limit);
  EXPECT_FALSE(leader.view().leader);
  await_leadership(ada_leads ? *bob : *ada);
  await_members(patient, {ada_leads ? "bob" : "ada"});
}

TEST_F(GroupContract, ASilentMemberIsExpelledAndAnotherLeads) {
  auto ada = join(group_, "ada");
  await_leadership(*ada);
  ada.reset();

  const auto bob = join(group_, "bob");
  await_leadership(*bob);
  await_members(group_, {"bob"});
}

TEST_F(GroupContract, ANameCanStandTwice) {
  const auto first = join(group_, "ada");
  const auto second = join(group_, "ada");
  await_members(group_, {"ada", "ada"});

  eventually("both have joined",
             [&] { return first->view().generation > 0 && second->view().generation > 0; });
  EXPECT_NE(first->view().member_id, second->view().member_id);
}

TEST_F(GroupContract, AMemberCommitsNothingByItself) {
  const TopicPartition election{group_.election_topic, 0};
  append(election, {record_of("never read")});
  const auto member = join(group_, "ada");
  await_leadership(*member);

  member->leave(default_limit);
  EXPECT_EQ(committed(group_.group, election), std::nullopt);
}

TEST_F(GroupContract, ATransactionCommitsOffsetsToALiveGroupWithoutBeingAMember) {
  const CommittedOffset offset{new_topic(), 5};
  const auto member = join(group_, "ada");
  await_leadership(*member);
  const std::int64_t generation = member->view().generation;

  const auto producer = transactional_producer();
  send_offset(*producer, group_.group, offset);
  commit(*producer);

  EXPECT_EQ(committed(group_.group, offset.partition), offset);
  EXPECT_EQ(member->view().generation, generation);
}

TEST_F(GroupContract, ARebalanceHoldsUpMembersButNotTransactions) {
  // Ada goes silent, so the rebalance that Bob starts waits for her for longer than this test runs.
  const GroupOptions stalled = new_group(5min);
  auto ada = join(stalled, "ada");
  await_leadership(*ada);
  ada.reset();
  const auto bob = join(stalled, "bob");
  eventually("the group rebalances", [&] { return !describe(stalled).stable; });

  const CommittedOffset offset{new_topic(), 5};
  const auto producer = transactional_producer();
  send_offset(*producer, stalled.group, offset);
  commit(*producer);
  EXPECT_EQ(committed(stalled.group, offset.partition), offset);

  EXPECT_FALSE(describe(stalled).stable);
  EXPECT_EQ(bob->view().generation, 0);
  EXPECT_FALSE(bob->view().leader);
}

TEST_F(GroupContract, AMemberStopsLeadingOnceItKnowsOfARebalance) {
  const GroupOptions stalled = new_group(5min);
  auto ada = join(stalled, "ada");
  auto bob = join(stalled, "bob");
  await_members(stalled, {"ada", "bob"});
  eventually("one leads", [&] { return ada->view().leader != bob->view().leader; });
  const std::shared_ptr<Membership> leader = std::move(ada->view().leader ? ada : bob);
  ada.reset();
  bob.reset();
  const std::int64_t generation = leader->view().generation;

  // The rebalance that Cy starts waits for the silent follower.
  const auto cy = join(stalled, "cy");
  eventually("the leader steps down", [&] { return !leader->view().leader; });
  EXPECT_EQ(leader->view().generation, generation);
}

}  // namespace
}  // namespace weir::contract
