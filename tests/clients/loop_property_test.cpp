// What the search makes of loops that are wrong in other ways than the examples.
#include <gmock/gmock.h>

#include "clients/ledgers.hpp"
#include "clients/searches.hpp"

namespace weir::plain {
namespace {

using namespace std::chrono_literals;
using examples::MemoryLedger;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Each = std::function<void(Process&, Consumer&, const Message&, const Outside<MemoryLedger>&)>;

PropertyTest<MemoryLedger> consuming(const Each& each) {
  const auto loop = [each](Process& process, const Outside<MemoryLedger>& ledger) {
    Consumer consumer(process, examples::Source().properties(true));
    consumer.subscribe({"payments"});
    while (!process.stopping()) {
      for (const Message& message : consumer.poll(100ms)) each(process, consumer, message, ledger);
    }
    consumer.close();
  };
  return {.services = {{"ledger", loop}}, .inputs = {{"payments"}}};
}

TEST(LoopSearch, FindsAnExceptionAnAssertionAndAnAbort) {
  const auto at_third = [](void (*misbehave)()) {
    return consuming([=](auto&, auto&, const Message& message, auto&) {
      if (message.value == "payments-2") misbehave();
    });
  };
  EXPECT_THAT(
      expect_found(at_third([] { throw std::out_of_range("poison"); }), "exception"),
      testing::AllOf(HasSubstr("poison"), HasSubstr("to 1 steps"), HasSubstr("to 1 records")));
  EXPECT_THAT(expect_found(at_third([] { ADD_FAILURE() << "inside"; })), HasSubstr("inside"));
  EXPECT_THAT(expect_found(at_third([] { std::abort(); }), "crash"), HasSubstr("polls payments/0"));
}

TEST(LoopSearch, FindsLoopsThatNeverRestOrNeverEnd) {
  const auto rewinding = consuming([](auto&, Consumer& consumer, const Message& message, auto&) {
    consumer.seek(message.topic_partition(), message.offset);
  });
  EXPECT_THAT(expect_found(rewinding, "liveness"), HasSubstr("keep polling"));
  const auto deaf = consuming([](Process& process, auto&, auto&, auto&) {
    process.sleep(1000h);
    process.sleep(1000h);
  });
  EXPECT_THAT(expect_found(deaf, "liveness"), HasSubstr("does not end"));
}

TEST(LoopSearch, FindsStateInAStaticVariable) {
  expect_found(consuming([](auto&, auto&, auto&, const auto& ledger) {
                 static bool warmed_up = false;
                 if (!std::exchange(warmed_up, true)) ledger->book("first");
               }),
               "deterministic");
}

TEST(LoopSearch, FindsASendThatWasNotFlushedBeforeItsCommit) {
  const auto forwarding = [](bool flushes) -> PropertyTest<MemoryLedger> {
    const auto loop = [flushes](Process& process, const auto&) {
      Producer producer(process, {});
      Consumer consumer(process, examples::Source().properties(false));
      consumer.subscribe({"payments"});
      while (!process.stopping()) {
        const std::vector<Message> batch = consumer.poll(100ms);
        if (batch.empty()) continue;
        for (const Message& paid : batch) producer.send({.topic = "out", .value = paid.value});
        if (flushes) producer.flush();
        consumer.commit_sync();
      }
      producer.flush();
    };
    const auto all_forwarded = [](const ClusterView& cluster, auto&) {
      std::set<std::optional<Bytes>> missing;
      for (const Message& paid : cluster.messages("payments")) missing.insert(paid.value);
      for (const Message& sent : cluster.messages("out")) missing.erase(sent.value);
      EXPECT_THAT(missing, testing::IsEmpty());
    };
    return {{{"forwarder", loop}}, {{"payments"}}, all_forwarded, {{"out", 2}}};
  };
  expect_found(forwarding(false));
  expect_holds(forwarding(true));
}

TEST(LoopSearch, FindsTheZombieThatASeekAtAssignmentLetsIn) {
  // Each booking is atomic with its offset, but nothing checks that offset.
  struct Table : MemoryLedger {
    std::map<TopicPartition, Offset> next;
    void book_at(const Message& message) {
      book(message.value.value_or(""));
      next[message.topic_partition()] = message.offset + 1;
    }
  };
  const auto loop = [](Process& process, const Outside<Table>& table) {
    Consumer consumer(process, examples::Source().properties(false));
    consumer.subscribe({"payments"}, {.on_assigned = [&](const Partitions& partitions) {
                         for (const TopicPartition& each : partitions)
                           consumer.seek(each, table->next[each]);
                       }});
    while (!process.stopping()) {
      for (const Message& message : consumer.poll(100ms)) table->book_at(message);
    }
  };
  PropertyTest<Table> test{
      {{"ledger", loop}}, {{"payments"}}, [](const ClusterView& cluster, Table& table) {
        EXPECT_EQ(table.booked.size(), cluster.messages("payments").size());
      }};
  test.runs = 5'000;
  EXPECT_THAT(expect_found(test), HasSubstr("ledger-1"));
  test.runs = 200;
  test.without = {"pause", "hang", "disconnect", "outage"};
  expect_holds(test);
}

TEST(LoopSearch, RefusesATestOrASavedFileThatIsWrong) {
  const contract::ScratchDirectory scratch;
  const auto refusal = [&](const auto& spoil, const std::string& words) {
    PropertyTest<MemoryLedger> test = consuming([](auto&, auto&, auto&, auto&) {});
    test.folder = scratch.path();
    spoil(test);
    EXPECT_THAT([&] { search(test); }, ThrowsMessage<Error>(HasSubstr(words)));
  };
  refusal([](auto& test) { test.services.clear(); }, ".services");
  refusal([](auto& test) { test.services[0].instances = 0; }, "needs an instance");
  refusal([](auto& test) { test.without = {"crsh"}; }, "Did you mean 'crash'?");
  refusal([](auto& test) { test.partitions = {{"payments", 0}}; }, "0 partitions");

  const auto saved = [&](const std::string& text) {
    return [&, text](auto& test) { std::ofstream(test.folder + "/saved.json") << text; };
  };
  const std::string head = R"({"loop_format": 1, "partitions": {"payments": 1}, "instances": )";
  refusal(saved(R"({"loop_format": 2})"), "format 2 is newer");
  refusal(saved(head + R"(["audit"], "steps": []})"), "no service 'audit'");
  refusal(saved(head + R"(["ledger"], "steps": [{"crash": {"instance": 1}}]})"),
          "steps[0].crash.instance");
}

// Every verb of the format, which later releases must go on reading.
TEST(LoopSearch, RunsASavedFileOfFormatOne) {
  PropertyTest<MemoryLedger> test = consuming([](auto&, auto&, auto&, auto&) {});
  test.folder = "tests/release/0.1.0/loop-verbs";
  test.invariant = [](const ClusterView& cluster, auto&) {
    FAIL() << cluster.messages("payments").size() << " messages";
  };
  const PropertyResult result = search(test);
  // The failure has written its page among the release's files.
  EXPECT_TRUE(std::filesystem::remove(result.page));
  EXPECT_EQ(result.runs, 0);
  EXPECT_THAT(result.report, HasSubstr("3 messages"));
}

}  // namespace
}  // namespace weir::plain
