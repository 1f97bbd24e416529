// What a plain producer loses to a fault, and how it says so.
#include <gmock/gmock.h>

#include "weir/loop_driver.hpp"

namespace weir::plain::simulated_losses {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// Cuts a loop off from the brokers between its two sends. Its producer is destroyed at 3 s.
class CutOffProducer : public testing::Test {
 protected:
  void SetUp() override {
    driver_.start("sender", [](Process& process) {
      Producer producer(process, {{"max.block.ms", "5000"}});
      producer.send({.topic = "a", .value = "first"});
      producer.flush();
      process.sleep(2s);
      producer.send({.topic = "a", .value = "second"});
      process.sleep(1s);
    });
    driver_.advance(1s);
  }

  void cut_off_for(Duration period) {
    driver_.inject({.kind = Fault::Kind::disconnect, .period = period});
  }

  std::vector<std::string> story_;
  Driver driver_{{.partitions = {{"a", 1}},
                  .story = [this](std::string_view line) { story_.emplace_back(line); }}};
};

TEST_F(CutOffProducer, ItsDestructorWaitsForTheBrokers) {
  cut_off_for(4s);
  driver_.advance(1min);
  EXPECT_THAT(driver_.messages("a"), SizeIs(2));
}

TEST_F(CutOffProducer, ItsDestructorGivesUpAndSaysWhatIsLost) {
  cut_off_for(1h);
  driver_.advance(10s);
  EXPECT_THAT(story_, Contains(AllOf(HasSubstr("may be lost"), HasSubstr("the 1 for 'a'"))));
  EXPECT_THAT(story_, Contains("sender-0 ends"));
}

TEST_F(CutOffProducer, ACrashFlushesNothing) {
  cut_off_for(4s);
  driver_.advance(1500ms);
  driver_.inject({.kind = Fault::Kind::crash, .period = Fault::forever});
  driver_.advance(1min);
  EXPECT_THAT(driver_.messages("a"), SizeIs(1));
}

TEST(FailedSend, CostsNoOtherTopicItsMessages) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Driver driver({.partitions = {{"a", 1}, {"b", 1}}, .seed = seed});
    driver.start("sender", [](Process& process) {
      Producer producer(process, {});
      for (const char* topic : {"a", "b"}) producer.send({.topic = topic, .value = "first"});
      process.sleep(2s);
      for (const char* topic : {"a", "b"}) producer.send({.topic = topic, .value = "second"});
      producer.flush();
    });
    driver.advance(1s);
    ASSERT_THAT(driver.errors(), IsEmpty());
    // So that both are queued when one fails.
    driver.inject({.kind = Fault::Kind::disconnect, .period = 3s});
    driver.inject({.kind = Fault::Kind::fail_send});
    driver.advance(3500ms);

    ASSERT_THAT(driver.errors(), SizeIs(1));
    const bool a_failed = driver.errors().front().find("'a'") != std::string::npos;
    EXPECT_THAT(driver.messages(a_failed ? "b" : "a"), SizeIs(testing::Ge(2))) << seed;
  }
}

}  // namespace
}  // namespace weir::plain::simulated_losses
