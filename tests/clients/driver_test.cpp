// Faults and time in the simulator of poll loops.
#include <gmock/gmock.h>

#include "clients/ledgers.hpp"
#include "weir/loop_driver.hpp"

namespace weir::plain {
namespace {

using namespace std::chrono_literals;
using examples::MemoryLedger;
using examples::Payments;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Kind = Fault::Kind;
using Days = std::chrono::days;

class LoopDriver : public testing::Test {
 protected:
  int start_ledger(const std::string& reset = "earliest") {
    return driver_.start("ledger", [this, reset](Process& process) {
      examples::process_then_commit(process, process.outside(ledger_), {.reset = reset});
    });
  }

  // A consumer that does `each` with every batch that is not empty.
  int start_consumer(const Properties& more, const std::function<void(Consumer&)>& each) {
    return driver_.start("ledger", [=](Process& process) {
      Properties properties = more;
      properties.merge(examples::Source().properties(false));
      Consumer consumer(process, properties);
      consumer.subscribe({"payments"});
      while (!process.stopping()) {
        if (!consumer.poll(100ms).empty()) each(consumer);
      }
    });
  }

  void pay(const std::string& payment) {
    driver_.produce({{.topic = "payments", .value = payment}});
  }
  std::optional<Offset> committed() const { return driver_.committed("ledger", {"payments", 0}); }

  std::vector<std::string> story_;
  MemoryLedger ledger_;
  Driver driver_{{.partitions = {{"payments", 1}},
                  .story = [this](std::string_view line) { story_.emplace_back(line); }}};
};

TEST_F(LoopDriver, ACrashCanFallBetweenAnyTwoCalls) {
  for (std::int64_t calls = 0; calls < 4; ++calls) {
    ledger_.booked.clear();
    const int instance = driver_.start("writer", [&](Process& process) {
      const auto ledger = process.outside(ledger_);
      process.sleep(1s);
      for (const char* payment : {"a", "b", "c", "d"}) ledger->book(payment);
    });
    driver_.inject(
        {.kind = Kind::crash, .instance = instance, .after = calls, .period = Fault::forever});
    driver_.rest();
    EXPECT_EQ(std::ssize(ledger_.booked), calls);
  }
}

TEST_F(LoopDriver, ACrashRunsNoDestructorOrHandlerButClosesWhatWasOpen) {
  using Guard = std::shared_ptr<void>;
  std::vector<std::string> ran;
  driver_.start("service", [&](Process& process) {
    const Guard tidy(nullptr, [&](void*) { ran.emplace_back("destructor"); });
    const auto file = process.open<Guard>(nullptr, [&](void*) { ran.emplace_back("closed"); });
    try {
      process.sleep(1h);
    } catch (...) {
      ran.emplace_back("handler");
    }
  });
  driver_.inject({.kind = Kind::crash, .period = Fault::forever});
  driver_.finish();
  EXPECT_THAT(ran, ElementsAre("closed"));
}

TEST_F(LoopDriver, LoopsThatWaitInsideHandlersKeepTheirOwnExceptions) {
  std::vector<std::string> rethrown;
  for (const Duration nap : {1s, 2s}) {
    driver_.start("service", [&, nap](Process& process) {
      try {
        try {
          throw std::runtime_error(process.name());
        } catch (...) {
          process.sleep(nap);
          throw;
        }
      } catch (const std::runtime_error& error) {
        rethrown.push_back(process.name() + " has " + error.what());
      }
    });
  }
  driver_.finish();
  EXPECT_THAT(rethrown, ElementsAre("service-0 has service-0", "service-1 has service-1"));
}

TEST_F(LoopDriver, ADeadMembersPartitionWaitsForItsSessionToEnd) {
  start_ledger();
  driver_.inject({.kind = Kind::crash});
  pay("a");
  driver_.advance(44s);
  EXPECT_THAT(ledger_.booked, IsEmpty());
  driver_.advance(2s);
  EXPECT_THAT(ledger_.booked, ElementsAre("a"));
}

TEST_F(LoopDriver, AHungMemberKeepsItsPartitionUntilMaxPollIntervalAndIsThenAZombie) {
  start_ledger();
  driver_.inject({.kind = Kind::hang, .period = 10min});
  pay("a");
  start_ledger();
  driver_.advance(296s);
  EXPECT_THAT(ledger_.booked, IsEmpty());
  driver_.advance(2s);
  EXPECT_THAT(ledger_.booked, ElementsAre("a"));
  driver_.finish();
  EXPECT_THAT(ledger_.booked, ElementsAre("a", "a"));
  EXPECT_THAT(story_, Contains("ledger-0 learns that its partitions are lost"));
}

TEST_F(LoopDriver, ASynchronousCommitOutlastsAnOutageAndAnAsynchronousOneIsNotRetried) {
  std::vector<std::string> errors;
  start_consumer({}, [&](Consumer& consumer) {
    if (consumer.position({"payments", 0}) == 1) return consumer.commit_sync();
    consumer.commit_async([&](const CommitResult& result) { errors.push_back(result.error); });
  });
  driver_.inject({.kind = Kind::outage, .after = 1, .period = 20s});
  pay("a");
  EXPECT_EQ(committed(), std::nullopt);
  driver_.advance(25s);
  EXPECT_EQ(committed(), 1);

  for (int paid = 2; paid < 12; ++paid) {
    driver_.inject({.kind = Kind::lose_commit, .period = 1s});
    pay("more");
    driver_.advance(1min);
  }
  EXPECT_EQ(errors, std::vector<std::string>(10, "the commit has had no answer"));
}

TEST_F(LoopDriver, AClientErrorRestartsALoopAndAnyOtherComesOut) {
  start_consumer({{"default.api.timeout.ms", "5000"}}, [&](Consumer& consumer) {
    if (driver_.errors().empty()) return consumer.commit_sync();
    throw std::logic_error("a bug");
  });
  driver_.inject({.kind = Kind::disconnect, .after = 0, .period = 30s});
  pay("a");
  EXPECT_THROW(driver_.rest(), std::logic_error);
  EXPECT_THAT(driver_.errors(), ElementsAre(HasSubstr("could not commit within 5000 ms")));
}

TEST_F(LoopDriver, OffsetsLastWhileTheGroupDoesAndForTheRetentionAfterIt) {
  start_ledger();
  pay("a");
  driver_.advance(Days(30));
  EXPECT_THAT(story_, testing::Not(Contains(HasSubstr("max.poll.interval.ms"))));
  // Killed, so that no commit at shutdown renews the offset.
  driver_.inject({.kind = Kind::crash, .period = Fault::forever});
  driver_.advance(Days(7));
  EXPECT_EQ(committed(), 1);
  driver_.advance(1min);
  EXPECT_EQ(committed(), std::nullopt);
  start_ledger("latest");
  EXPECT_EQ(committed(), std::nullopt);
}

TEST_F(LoopDriver, ALoopThatNeverWaitsOrAlwaysHasAChoreStillComesToRest) {
  driver_.start("spinner", [&](Process& process) {
    while (!process.stopping()) process.outside(ledger_)->book_once("beat", "beat");
  });
  driver_.start("impatient", [](Process& process) {
    Consumer consumer(process, {{"group.id", "impatient"}});
    consumer.subscribe({"payments"});
    while (!process.stopping()) consumer.poll(0ms);
  });
  driver_.finish();
  EXPECT_THAT(story_, testing::IsSupersetOf({"spinner-0 ends", "impatient-0 ends"}));
}

TEST_F(LoopDriver, ManyCallsInARowTakeNoTime) {
  std::optional<Timestamp> took;
  driver_.start("loader", [&](Process& process) {
    const Timestamp began = process.now();
    for (int row = 0; row < 20'000; ++row) process.outside(ledger_)->book_once("row", "row");
    took = process.now() - began;
  });
  EXPECT_EQ(took, 0);
}

TEST_F(LoopDriver, ALoopMayRereadAMessageUntilItIsDueOrDieForAsLongAsAFaultLasts) {
  driver_.start("delayer", [&](Process& process) {
    Consumer consumer(process, examples::Source().properties(false));
    consumer.subscribe({"payments"});
    while (!process.stopping()) {
      for (const Message& message : consumer.poll(100ms)) {
        if (process.now() > message.timestamp + 1'800'000) return ledger_.book("due");
        consumer.seek(message.topic_partition(), message.offset);
        process.sleep(100ms);
      }
    }
  });
  pay("a");
  driver_.rest();
  EXPECT_THAT(ledger_.booked, ElementsAre("due"));

  driver_.inject({.kind = Kind::outage, .period = 1h});
  driver_.start("hasty", [](Process& process) {
    Producer(process, {{"transactional.id", "t"}, {"max.block.ms", "500"}});
  });
  driver_.finish();
  EXPECT_GT(driver_.errors().size(), 2'000);
}

TEST_F(LoopDriver, ASendThatFailsLaterIsToldByFlushAndNotByAnotherSend) {
  std::vector<std::string> thrown;
  driver_.start("sender", [&](Process& process) {
    Producer producer(process, {});
    const auto attempt = [&](const std::string& name, const auto& call) {
      process.sleep(1s);
      try {
        call();
      } catch (const SendFailed&) {
        thrown.push_back(name + " tells of a loss");
      } catch (const ClientError&) {
        thrown.push_back(name + " is refused");
      }
    };
    attempt("doomed", [&] { producer.send({.topic = "payments", .value = "doomed"}); });
    attempt("huge",
            [&] { producer.send({.topic = "payments", .value = std::string(2'000'000, 'x')}); });
    attempt("innocent", [&] { producer.send({.topic = "payments", .value = "innocent"}); });
    attempt("flush", [&] { producer.flush(); });
    attempt("second flush", [&] { producer.flush(); });
  });
  driver_.inject({.kind = Kind::fail_send});
  driver_.rest();
  EXPECT_THAT(thrown, ElementsAre("huge is refused", "flush tells of a loss"));
  EXPECT_EQ(driver_.messages("payments").back().value, "innocent");
}

TEST_F(LoopDriver, WhatCannotBeSimulatedIsRefused) {
  const auto says = [](const std::string& words) { return ThrowsMessage<Error>(HasSubstr(words)); };
  EXPECT_THAT([&] { driver_.inject({.instance = 3}); }, says("no instance 3"));
  EXPECT_THAT([&] { driver_.inject({.kind = Kind::outage, .period = Fault::forever}); },
              says("up to a year"));
  EXPECT_THAT([&] { driver_.produce({{.topic = "paymnts"}}); }, says("no topic 'paymnts'"));
  EXPECT_THAT([&] { driver_.advance(-1s); }, says("cannot go back"));
  Consumer consumer(driver_.connect(), {{"group.id", "g"}, {"session.timeout.ms", "1000"}});
  EXPECT_THAT([&] { consumer.subscribe({"paymnts"}); }, says("no topic 'paymnts'"));
  consumer.subscribe({"payments"});
  EXPECT_THAT([&] { consumer.poll(10s); }, says("session.timeout.ms from 6 s"));
}

}  // namespace
}  // namespace weir::plain
