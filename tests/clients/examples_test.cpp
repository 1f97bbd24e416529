// The claims of examples/consumers. WEIR_RUNS searches longer.
#include <gmock/gmock.h>

#include "clients/ledgers.hpp"
#include "clients/searches.hpp"
#include "consumers/offsets_in_sqlite.hpp"

namespace weir::examples {
namespace {

using plain::ClusterView;
using plain::Outside;
using plain::Process;
using testing::HasSubstr;
using LedgerTest = plain::PropertyTest<MemoryLedger>;

Payments values_in(const ClusterView& cluster, const std::string& topic = "payments") {
  Payments values;
  for (const plain::Message& message : cluster.messages(topic))
    values.insert(message.value.value_or(""));
  return values;
}

void none_lost(const ClusterView& cluster, MemoryLedger& ledger) {
  for (const std::string& payment : values_in(cluster))
    ASSERT_TRUE(ledger.booked.contains(payment)) << payment << " is lost";
}

void none_doubled(const ClusterView& /*cluster*/, MemoryLedger& ledger) {
  for (const std::string& payment : ledger.booked)
    ASSERT_EQ(ledger.booked.count(payment), 1) << payment << " is doubled";
}

void each_once(const ClusterView& cluster, MemoryLedger& ledger) {
  const Payments sent = values_in(cluster);
  const std::set<std::string> distinct(sent.begin(), sent.end());
  EXPECT_EQ(ledger.booked, Payments(distinct.begin(), distinct.end()));
}

LedgerTest test_of(decltype(process_then_commit)* loop, decltype(none_lost)* invariant,
                   const Source& from = {}) {
  return {
      .services = {{"ledger", [=](Process& process,
                                  const Outside<Ledger>& ledger) { loop(process, ledger, from); }}},
      .inputs = {{"payments"}},
      .invariant = invariant};
}

TEST(CommitThenProcess, NeverDoubles) {
  plain::expect_none_found(test_of(commit_then_process, none_doubled));
}

TEST(CommitThenProcess, CanLose) {
  EXPECT_THAT(plain::expect_found(test_of(commit_then_process, none_lost)), HasSubstr("is lost"));
}

TEST(HandOnWithAutoCommit, CanLose) {
  EXPECT_THAT(
      plain::expect_found(test_of(hand_on_with_auto_commit, none_lost)),
      testing::AllOf(HasSubstr("is lost"), HasSubstr("commits offset"), HasSubstr("crashes")));
}

TEST(HandOnWithAutoCommit, CanDouble) {
  EXPECT_THAT(plain::expect_found(test_of(hand_on_with_auto_commit, none_doubled)),
              HasSubstr("is doubled"));
}

TEST(HandOnWithAutoCommit, LosesNothingUnlessAProcessIsKilled) {
  LedgerTest test = test_of(hand_on_with_auto_commit, none_lost);
  test.without = {"crash"};
  plain::expect_none_found(test);
}

TEST(ProcessThenCommit, NeverLoses) {
  plain::expect_none_found(test_of(process_then_commit, none_lost));
}

TEST(ProcessThenCommit, CanDouble) {
  EXPECT_THAT(plain::expect_found(test_of(process_then_commit, none_doubled)),
              HasSubstr("is doubled"));
}

TEST(ProcessThenCommit, DoublesNothingInCleanStopsAndRebalances) {
  LedgerTest test = test_of(process_then_commit, each_once);
  test.without = {"crash", "pause", "hang", "disconnect", "lose_commit", "outage"};
  plain::expect_none_found(test);
}

TEST(ProcessIdempotently, NeitherLosesNorDoubles) {
  LedgerTest test = test_of(process_idempotently, each_once);
  test.inputs = {{.topic = "payments", .duplicates = true}};
  test.absences = true;
  plain::expect_none_found(test);
}

TEST(OffsetsInSqlite, NeitherLosesNorDoubles) {
  plain::expect_none_found<DatabaseFile>({
      .services = {{"ledger",
                    [](Process& process, const Outside<DatabaseFile>& file) {
                      keep_offsets_in_sqlite(process, file->path(), {});
                    }}},
      .inputs = {{"payments"}},
      .invariant = [](const ClusterView& cluster,
                      DatabaseFile& file) { EXPECT_EQ(file.booked(), values_in(cluster)); },
      .absences = true,
      .runs = 200,
  });
}

TEST(CopyInTransactions, NeitherLosesNorDoubles) {
  plain::expect_none_found<MemoryLedger>({
      .services = {{"copier", [](Process& process,
                                 const auto&) { copy_in_transactions(process, {}, "receipts"); }}},
      .inputs = {{"payments"}},
      .invariant = [](const ClusterView& cluster,
                      auto&) { EXPECT_EQ(values_in(cluster, "receipts"), values_in(cluster)); },
      .partitions = {{"receipts", 2}},
  });
}

// With only the faults under which process_then_commit books each payment once.
LedgerTest only_absences(const std::string& reset, decltype(none_lost)* invariant) {
  LedgerTest test = test_of(process_then_commit, invariant, {.reset = reset});
  test.known_groups = {"ledger"};
  test.absences = true;
  test.without = {"crash", "pause", "hang", "disconnect", "lose_commit", "outage"};
  return test;
}

TEST(LongAbsence, UnderEarliestNeverLoses) {
  LedgerTest test = only_absences("earliest", none_lost);
  test.without.clear();
  plain::expect_none_found(test);
}

TEST(LongAbsence, UnderEarliestDoubles) {
  EXPECT_THAT(plain::expect_found(only_absences("earliest", none_doubled)),
              HasSubstr("all of its service"));
}

TEST(LongAbsence, UnderLatestNeverDoubles) {
  plain::expect_none_found(only_absences("latest", none_doubled));
}

TEST(LongAbsence, UnderLatestLoses) {
  EXPECT_THAT(plain::expect_found(only_absences("latest", none_lost)),
              HasSubstr("all of its service"));
}

TEST(LongAbsence, UnderNoneCannotStartAgain) {
  EXPECT_THAT(plain::expect_found(only_absences("none", each_once), "liveness"),
              HasSubstr("auto.offset.reset is none"));
}

TEST(LongAbsence, UnderNoneNeverGoesWrongInSilence) {
  LedgerTest test = only_absences("none", [](const ClusterView& cluster, MemoryLedger& ledger) {
    if (ledger.booked.erase("alarm") == 0) none_lost(cluster, ledger);
    none_doubled(cluster, ledger);
  });
  test.services[0].loop = [](Process& process, const Outside<Ledger>& ledger) {
    try {
      process_then_commit(process, ledger, {.reset = "none"});
    } catch (const plain::NoOffset&) {
      ledger->book("alarm");
    }
  };
  plain::expect_none_found(test);
}

}  // namespace
}  // namespace weir::examples
