// Each loop of examples/consumers on a real broker. An exception from the store stands for a crash:
// a consumer's destructor commits nothing, and only spares the test the wait for its session.
#include <atomic>
#include <future>

#include "clients/ledgers.hpp"
#include "clients/world.hpp"
#include "consumers/offsets_in_sqlite.hpp"
#include "kafka/own_cluster.hpp"

namespace weir::examples {
namespace {

using plain::Process;
using testing::ElementsAre;

struct Crash : std::exception {};

class WatchedLedger : public MemoryLedger {
 public:
  void book(const std::string& payment) override {
    if (before) before(payment);
    MemoryLedger::book(payment);
    if (payment == last) process->stop();
  }

  std::function<void(const std::string&)> before;
  // The loop is stopped once it has booked this.
  std::string last = "d";
  Process* process = nullptr;
};

class OnKafka : public plain::InAWorld {
 protected:
  using Loop = decltype(process_then_commit);

  void run(Loop& loop, WatchedLedger& ledger, const Source& from) {
    ledger.process = &world_->connect();
    loop(*ledger.process, ledger.process->outside<Ledger>(ledger), from);
  }

  // a, b and c are one batch, and its consumer dies before it books b. Then d comes.
  Payments crash_and_restart(Loop& loop) {
    produce(from_.topic, 0, {"a", "b", "c"});
    WatchedLedger ledger;
    ledger.before = [&](const std::string& payment) {
      if (payment == "b") throw Crash();
    };
    EXPECT_THROW(run(loop, ledger, from_), Crash);
    produce(from_.topic, 0, {"d"});
    ledger.before = {};
    run(loop, ledger, from_);
    return ledger.booked;
  }

  // Runs `loop` on a thread of its own until `done` holds.
  void run_until(const std::function<void(Process&)>& loop, const std::function<void()>& done) {
    Process& process = world_->connect();
    auto running = std::async(std::launch::async, [&] { loop(process); });
    EXPECT_NO_THROW(done());
    process.stop();
    running.get();
  }

  std::optional<Offset> committed(const Source& from) {
    return plain::Consumer(process_, {{"group.id", from.group}}).committed({from.topic, 0});
  }

  Source from_{.topic = world_->new_topic(1), .group = world_->new_name()};
};

TEST_F(OnKafka, CommitThenProcessLoses) {
  EXPECT_THAT(crash_and_restart(commit_then_process), ElementsAre("a", "d"));
}

TEST_F(OnKafka, HandOnWithAutoCommitLoses) {
  produce(from_.topic, 0, {"a", "b", "c"});
  WatchedLedger ledger;
  ledger.before = [&](const std::string& payment) {
    // Booking a outlasts the commit interval, so the next poll commits b, which is still queued.
    const Timestamp due = process_.now() + 5'100;
    if (payment == "a") return eventually([&] { return process_.now() > due; });
    eventually([&] { return committed(from_) > 0; });
    throw Crash();
  };
  EXPECT_THROW(run(hand_on_with_auto_commit, ledger, from_), Crash);
  produce(from_.topic, 0, {"d"});
  ledger.before = {};
  run(hand_on_with_auto_commit, ledger, from_);
  EXPECT_THAT(ledger.booked, ElementsAre("a", "d"));
}

TEST_F(OnKafka, ProcessThenCommitDoubles) {
  EXPECT_THAT(crash_and_restart(process_then_commit), ElementsAre("a", "a", "b", "c", "d"));
  EXPECT_EQ(committed(from_), 4);
}

TEST_F(OnKafka, ProcessIdempotentlyDoesNeither) {
  EXPECT_THAT(crash_and_restart(process_idempotently), ElementsAre("a", "b", "c", "d"));
}

TEST_F(OnKafka, OffsetsInSqliteDoNeither) {
  const DatabaseFile file;
  const auto loop = [&](Process& process) { keep_offsets_in_sqlite(process, file.path(), from_); };
  const auto run_sql = [&](const std::string& sql) { ASSERT_TRUE(Sqlite(file.path()).run(sql)); };
  run_sql("CREATE TABLE bookings (payment TEXT)");
  produce(from_.topic, 0, {"a"});
  run_until(loop, [&] { eventually([&] { return file.booked().contains("a"); }); });

  // It dies between booking c and storing its offset.
  run_sql(
      "CREATE TRIGGER crash BEFORE INSERT ON offsets WHEN NEW.next = 3 BEGIN SELECT RAISE(FAIL, "
      "'crash'); END");
  produce(from_.topic, 0, {"b", "c", "d"});
  EXPECT_THROW(loop(world_->connect()), std::runtime_error);
  run_sql("DROP TRIGGER crash");
  run_until(loop, [&] { eventually([&] { return file.booked().contains("d"); }); });
  EXPECT_THAT(file.booked(), ElementsAre("a", "b", "c", "d"));
  EXPECT_EQ(committed(from_), std::nullopt);
}

TEST_F(OnKafka, CopyInTransactionsGoesOnWhereItStopped) {
  const std::string receipts = world_->new_topic(1);
  plain::Consumer reader(process_, Source{.group = world_->new_name()}.properties(false));
  reader.subscribe({receipts});
  for (const std::string payment : {"a", "b"}) {
    produce(from_.topic, 0, {payment});
    run_until([&](Process& process) { copy_in_transactions(process, from_, receipts); },
              [&] { EXPECT_THAT(read(reader, 1), ElementsAre(payment)); });
  }
  EXPECT_EQ(committed(from_), 2);
}

TEST(Connect, RefusesWhatTheSimulatorWouldNotSee) {
  EXPECT_THAT(
      [] {
        plain::connect("p", {{"bootstrap.servers", "127.0.0.1:1"}, {"max.poll.records", "1"}});
      },
      testing::ThrowsMessage<ConfigError>(testing::HasSubstr("goes to the Consumer")));
  EXPECT_THAT([] { plain::connect("p", {}); },
              testing::ThrowsMessage<ConfigError>(testing::HasSubstr("bootstrap.servers")));
}

class OnAForgetfulBroker : public OnKafka {
 protected:
  static void SetUpTestSuite() { contract::start_own_cluster(contract::short_offset_retention); }
  static void TearDownTestSuite() { contract::stop_own_cluster(); }
};

TEST_F(OnAForgetfulBroker, AGroupThatWasAwayStartsWhereItsResetSaysAndOneThatStayedKeepsItsOffset) {
  produce(from_.topic, 0, {"a"});
  const Source staying{from_.topic, world_->new_name()};
  plain::Consumer stayer(process_, staying.properties(false));
  stayer.subscribe({from_.topic});
  read(stayer, 1);
  stayer.commit_sync();

  std::map<std::string, WatchedLedger> ledgers;
  const auto source = [&](const std::string& reset) {
    return Source{from_.topic, from_.group + reset, reset};
  };
  for (const std::string reset : {"earliest", "latest", "none"}) {
    ledgers[reset].last = "a";
    run(process_then_commit, ledgers[reset], {from_.topic, source(reset).group});
    ASSERT_EQ(committed(source(reset)), 1);
    ledgers[reset].last = "b";
  }
  produce(from_.topic, 0, {"b"});
  plain::Consumer last_to_leave(process_, source("none").properties(false));
  eventually([&] { return !last_to_leave.committed({from_.topic, 0}); });
  EXPECT_EQ(committed(staying), 1);

  run(process_then_commit, ledgers["earliest"], source("earliest"));
  EXPECT_THAT(ledgers["earliest"].booked, ElementsAre("a", "a", "b"));
  EXPECT_THROW(run(process_then_commit, ledgers["none"], source("none")), plain::NoOffset);
  EXPECT_THAT(ledgers["none"].booked, ElementsAre("a"));

  WatchedLedger& latest = ledgers["latest"];
  std::atomic<bool> has_booked = false;
  latest.before = [&](const std::string&) { has_booked = true; };
  run_until(
      [&](Process& process) {
        process_then_commit(process, process.outside<Ledger>(latest), source("latest"));
      },
      [&] {
        eventually([&] {
          produce(from_.topic, 0, {"later"});
          return has_booked.load();
        });
      });
  latest.booked.erase("later");
  EXPECT_THAT(latest.booked, ElementsAre("a"));
}

}  // namespace
}  // namespace weir::examples
