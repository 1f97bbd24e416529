// The adapter's reaction to each class of error. librdkafka's mock cluster only supplies the
// errors: it neither hides aborted records nor fences, so nothing here trusts what it stores.
#include <gtest/gtest.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <atomic>

#include "adapters/kafka/rdkafka/handles.hpp"
#include "contract/status_matchers.hpp"
#include "coordination/membership.hpp"
#include "kafka/kafka_world.hpp"
#include "kafka/polling.hpp"
#include "weir/errors.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The numbers of Kafka's protocol.
enum class Request : std::uint8_t {
  produce = 0,
  fetch = 1,
  offset_commit = 8,
  offset_fetch = 9,
  join_group = 11,
  init_producer_id = 22,
  add_partitions_to_txn = 24,
  add_offsets_to_txn = 25,
  end_txn = 26,
  txn_offset_commit = 28,
};

constexpr std::int32_t only_broker = 1;

rd_kafka_t* make_host_of_mock() {
  rd_kafka_conf_t* const conf = rd_kafka_conf_new();
  rd_kafka_conf_set(conf, "log_level", "0", nullptr, 0);
  return rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0);
}

class InjectedErrors : public testing::Test {
 protected:
  InjectedErrors() {
    rd_kafka_mock_topic_create(mock(), "orders", 1, 1);
    rd_kafka_mock_group_initial_rebalance_delay_ms(mock(), 0);
  }

  rd_kafka_mock_cluster_t* mock() const { return mock_.get(); }

  void fail_next(Request request, rd_kafka_resp_err_t code) const {
    rd_kafka_mock_push_request_errors_array(mock(), static_cast<std::int16_t>(request), 1, &code);
  }

  Status done(const std::function<Status()>& call) const { return poll_until_done(*log_, call); }

  Status start_producer(bool transactional = true) {
    producer_ = log_->make_producer({.name = "worker", .transactional = transactional});
    return done([&] { return producer_->init(); });
  }
  Status send() const {
    return producer_->send(producer_->topic("orders"), 0, {.value = "v", .timestamp = 1});
  }
  Status send_offsets() const {
    return done([&] { return producer_->send_offsets({"group"}, {&offset_, 1}); });
  }
  Status flush() const {
    return done([&] { return producer_->flush(); });
  }
  Status commit() const {
    return done([&] { return producer_->commit(); });
  }
  Status abort() const {
    return done([&] { return producer_->abort(); });
  }

  // The first answer that is not ok, of a transaction with a record and an offset.
  Status transact() const {
    Status status = send();
    if (status.ok()) status = flush();
    if (status.ok()) status = send_offsets();
    return status.ok() ? commit() : status;
  }

  // At the end of a log, librdkafka would take the mock's failed fetch for an empty one.
  void write_a_record() {
    ASSERT_THAT(start_producer(), IsOk());
    ASSERT_THAT(transact(), IsOk());
  }

  std::unique_ptr<coordination::Membership> join() const {
    auto member = std::make_unique<coordination::Membership>();
    member->join(*log_, {"group", "ada", "orders"});
    return member;
  }

  kafka::Owned<rd_kafka_t, rd_kafka_destroy> host_{make_host_of_mock()};
  kafka::Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> mock_{
      rd_kafka_mock_cluster_new(host_.get(), 1)};
  RecordingLogger logger_;
  std::unique_ptr<kafka::KafkaLog> log_ =
      kafka::connect_to_kafka(settings_for(rd_kafka_mock_cluster_bootstraps(mock())), logger_);
  std::unique_ptr<Producer> producer_;
  const CommittedOffset offset_{{"orders", 0}, 1};
};

struct Injection {
  Request request;
  rd_kafka_resp_err_t code;
  Outcome outcome;
  // Whether abort() makes the producer usable again.
  bool recovers;

  friend std::ostream& operator<<(std::ostream& out, const Injection& injection) {
    return out << rd_kafka_err2name(injection.code) << "_in_"
               << static_cast<int>(injection.request);
  }
};

class InjectedIntoATransaction : public InjectedErrors,
                                 public testing::WithParamInterface<Injection> {};

TEST_P(InjectedIntoATransaction, GivesItsOutcomeUntilAnAbort) {
  const auto [request, code, outcome, recovers] = GetParam();
  ASSERT_THAT(start_producer(), IsOk());
  fail_next(request, code);

  EXPECT_THAT(transact(), Is(outcome));
  EXPECT_THAT(send(), Is(outcome));
  EXPECT_THAT(send_offsets(), Is(outcome));
  EXPECT_THAT(flush(), Is(outcome));
  EXPECT_THAT(commit(), Is(outcome));

  EXPECT_THAT(abort(), Is(recovers ? Outcome::ok : outcome));
  EXPECT_THAT(transact(), Is(recovers ? Outcome::ok : outcome));
}

INSTANTIATE_TEST_SUITE_P(
    Each, InjectedIntoATransaction,
    testing::ValuesIn(std::vector<Injection>{
        // Passing troubles, which librdkafka rides out.
        {Request::produce, RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, Outcome::ok, true},
        {Request::add_offsets_to_txn, RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS, Outcome::ok, true},
        {Request::end_txn, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS, Outcome::ok, true},
        {Request::end_txn, RD_KAFKA_RESP_ERR__TRANSPORT, Outcome::ok, true},
        // The transaction is lost.
        {Request::produce, RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID, Outcome::abortable, true},
        {Request::txn_offset_commit, RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION, Outcome::abortable,
         true},
        {Request::end_txn, RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID, Outcome::abortable, true},
        // The producer is lost.
        {Request::produce, RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, Outcome::fenced, false},
        {Request::add_partitions_to_txn, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, Outcome::fenced, false},
        {Request::add_offsets_to_txn, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, Outcome::fenced, false},
        {Request::end_txn, RD_KAFKA_RESP_ERR_PRODUCER_FENCED, Outcome::fenced, false},
        {Request::end_txn, RD_KAFKA_RESP_ERR_INVALID_TXN_STATE, Outcome::fenced, false},
        // An operator has to act.

        {Request::add_partitions_to_txn, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
         Outcome::refused, true},
        {Request::add_offsets_to_txn, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
         Outcome::refused, true},
        {Request::end_txn, RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
         Outcome::refused, false},
    }),
    testing::PrintToStringParamName());

TEST_F(InjectedErrors, AnUnauthorizedTransactionalIdIsRefused) {
  fail_next(Request::init_producer_id, RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED);

  EXPECT_THAT(start_producer(), AllOf(Is(Outcome::refused), Says("authorization")));
}

TEST_F(InjectedErrors, AnUnauthorizedTopicIsNamedToATransaction) {
  ASSERT_THAT(start_producer(), IsOk());
  fail_next(Request::add_partitions_to_txn, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  ASSERT_THAT(send(), IsOk());

  EXPECT_THAT(commit(), AllOf(Is(Outcome::refused), Says("orders"), Says("authorization")));
}

TEST_F(InjectedErrors, AnUnauthorizedTopicIsNamedToAPlainProducer) {
  ASSERT_THAT(start_producer(false), IsOk());
  fail_next(Request::produce, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  ASSERT_THAT(send(), IsOk());

  EXPECT_THAT(flush(), AllOf(Is(Outcome::refused), Says("orders"), Says("authorization")));
}

TEST_F(InjectedErrors, ACommitWithoutAnAnswerCanBeRepeatedButNotAborted) {
  for (const bool repeat : {true, false}) {
    ASSERT_THAT(start_producer(), IsOk());
    ASSERT_THAT(send(), IsOk());
    ASSERT_THAT(flush(), IsOk());
    rd_kafka_mock_broker_set_down(mock(), only_broker);
    EXPECT_THAT(producer_->commit(), Is(Outcome::retry));
    rd_kafka_mock_broker_set_up(mock(), only_broker);

    // Giving up leaves the outcome unknown, which is what `fenced` says.
    EXPECT_THAT(repeat ? commit() : abort(), Is(repeat ? Outcome::ok : Outcome::fenced));
  }
}

// Holds librdkafka's thread just before it records a second fatal error, as a slow scheduler could.
class HoldsTheSecondFencing final : public Logger {
 public:
  void write(Severity /*severity*/, std::string_view message) override {
    if (message.find("Fatal transaction error") != std::string_view::npos && ++fencings == 2)
      released.wait(false);
  }

  std::atomic<int> fencings = 0;
  std::atomic<bool> released = false;
};

// If librdkafka's main thread ends first, the error frees memory twice and the process aborts.
TEST_F(InjectedErrors, AProducerCanBeDestroyedWhileAnAnswerFencesIt) {
  rd_kafka_mock_topic_create(mock(), "pairs", 2, 1);
  HoldsTheSecondFencing logger;
  const auto log =
      kafka::connect_to_kafka(settings_for(rd_kafka_mock_cluster_bootstraps(mock())), logger);
  const int threads_without_it = rd_kafka_thread_cnt();
  auto producer = log->make_producer({.name = "zombie", .transactional = true});
  const auto send_to_both = [&] {
    for (const std::int32_t partition : {0, 1})
      ASSERT_THAT(producer->send(producer->topic("pairs"), partition, {.timestamp = 1}), IsOk());
  };
  ASSERT_THAT(done([&] { return producer->init(); }), IsOk());
  send_to_both();
  ASSERT_THAT(done([&] { return producer->flush(); }), IsOk());

  // The first answer is late, so that both requests are in flight.
  rd_kafka_mock_broker_push_request_error_rtts(
      mock(), only_broker, static_cast<std::int16_t>(Request::produce), 2,
      RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, 2'000, RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, 0);
  send_to_both();
  poll_until(*log, [&] { return logger.fencings == 2; });
  producer.reset();
  logger.released = true;
  logger.released.notify_all();

  EXPECT_NO_THROW(poll_until(*log, [&] { return rd_kafka_thread_cnt() <= threads_without_it; }));
}

TEST_F(InjectedErrors, APlainProducerWaitsOutAnOutage) {
  ASSERT_THAT(start_producer(false), IsOk());
  rd_kafka_mock_broker_set_down(mock(), only_broker);
  ASSERT_THAT(send(), IsOk());
  EXPECT_THAT(producer_->flush(), Is(Outcome::retry));
  rd_kafka_mock_broker_set_up(mock(), only_broker);

  EXPECT_THAT(flush(), IsOk());
}

TEST_F(InjectedErrors, AReaderThatIsDeniedItsFetchThrowsEachTime) {
  write_a_record();
  fail_next(Request::fetch, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  const auto consumer = log_->make_consumer("reader");
  const auto reader = consumer->open({"orders", 0}, 0);
  const auto read = [&] { poll_until(*log_, [&] { return reader->next() == ReadState::record; }); };

  EXPECT_THAT(read, ThrowsMessage<Error>(AllOf(HasSubstr("orders"), HasSubstr("authorization"))));
  EXPECT_THROW(reader->next(), Error);
}

TEST_F(InjectedErrors, AReaderRidesOutOtherErrors) {
  write_a_record();
  fail_next(Request::fetch, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION);
  fail_next(Request::fetch, RD_KAFKA_RESP_ERR_UNKNOWN);
  const auto consumer = log_->make_consumer("reader");
  const auto reader = consumer->open({"orders", 0}, 0);

  poll_until(*log_, [&] { return reader->next() == ReadState::record; });
  EXPECT_EQ(reader->record().value, "v");
}

TEST_F(InjectedErrors, AnUnauthorizedMemberThrows) {
  fail_next(Request::join_group, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED);
  const auto member = join();

  EXPECT_THAT([&] { poll_until(*log_, [&] { return member->view().leader; }); },
              ThrowsMessage<Error>(AllOf(HasSubstr("'group'"), HasSubstr("authorization"))));
}

TEST_F(InjectedErrors, AMemberCanLeaveAfterLosingItsCoordinator) {
  const auto member = join();
  poll_until(*log_, [&] { return member->view().leader; });
  rd_kafka_mock_broker_set_down(mock(), only_broker);
  poll_until(*log_, [&] { return !logger_.lines().empty(); });

  // A leave that waited for the coordinator would outlast the timeout of the whole test program.
  member->leave(std::chrono::hours(24));
  EXPECT_FALSE(member->view().leader);
}

TEST_F(InjectedErrors, AskingForOffsetsSurvivesACoordinatorThatMoved) {
  const auto ask = [&] {
    return log_->admin().committed_offsets("group", {&offset_.partition, 1}).status;
  };
  fail_next(Request::offset_fetch, RD_KAFKA_RESP_ERR_NOT_COORDINATOR);
  EXPECT_THAT(ask(), Is(Outcome::retry));
  EXPECT_THAT(done(ask), IsOk());

  fail_next(Request::offset_fetch, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED);
  EXPECT_THAT(done(ask), Is(Outcome::refused));
}

}  // namespace
}  // namespace weir::contract
