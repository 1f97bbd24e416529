// The engine's answer to each class of producer error, met at any call.
#include <gmock/gmock.h>

#include "checkers/checkers.hpp"
#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing_support;

enum class Trouble : std::uint8_t {
  abortable,
  fenced,
  // The commit is made, but its answer says that the producer is dead.
  fenced_after_commit,
  // No call gets an answer any more, though a commit still takes effect.
  silence,
};

struct Script {
  Trouble trouble;
  Random random;
  int left = 6;
};

class TroubledProducer final : public Producer {
 public:
  TroubledProducer(std::unique_ptr<Producer> real, Script& script)
      : real_(std::move(real)), script_(script) {}

  Status init() override { return real_->init(); }
  TopicHandle topic(const std::string& name) override { return real_->topic(name); }
  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    return failed() ? failure_ : real_->send(topic, partition, record);
  }
  Status flush() override { return failed() ? failure_ : real_->flush(); }
  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) override {
    return real_->acknowledged_end(topic, partition);
  }
  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    sent_offsets_ = true;
    return failed() ? failure_ : real_->send_offsets(token, offsets);
  }

  Status commit() override {
    if (!failure_.ok() || (!committing_ && failed())) return failure_;
    Status status = real_->commit();
    committing_ = !status.ok();
    // Only for workers: the leader has nothing else to do, and waits for its answer.
    if (script_.trouble == Trouble::silence && sent_offsets_ && is_due())
      failure_ = Status::retry("silence");
    if (status.ok() && script_.trouble == Trouble::fenced_after_commit && is_due())
      failure_ = Status::fenced("injected");
    return failure_.ok() ? status : failure_;
  }

  Status abort() override {
    if (failure_.outcome == Outcome::fenced) return failure_;
    Status status = real_->abort();
    if (status.ok()) failure_ = {};
    return status;
  }

 private:
  bool is_due() {
    if (script_.left == 0 || !script_.random.one_in(8)) return false;
    --script_.left;
    return true;
  }

  bool failed() {
    if (failure_.ok() && script_.trouble == Trouble::abortable && is_due())
      failure_ = Status::abortable("injected");
    if (failure_.ok() && script_.trouble == Trouble::fenced && is_due())
      failure_ = Status::fenced("injected");
    return !failure_.ok();
  }

  std::unique_ptr<Producer> real_;
  Script& script_;
  Status failure_;
  bool committing_ = false;
  bool sent_offsets_ = false;
};

class TroubledLog final : public Log {
 public:
  TroubledLog(Log& real, Script& script) : real_(real), script_(script) {}

  Admin& admin() override { return real_.admin(); }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override {
    return real_.make_consumer(name);
  }
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override {
    return real_.subscribe(subscription);
  }
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override {
    return std::make_unique<TroubledProducer>(real_.make_producer(options), script_);
  }

 private:
  Log& real_;
  Script& script_;
};

void expect_recovery(Trouble trouble, const Config& config) {
  const auto plain = [](std::optional<BytesView> bytes, const Format&) {
    return testing::PrintToString(bytes);
  };
  int injected = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    Script script{trouble, Random(seed)};
    LoneApplication cluster(
        {.topology = final_counts,
         .config = config,
         .partitions = {{"in", 3}},
         .seed = seed,
         .decorate_log = [&](Log& real) { return std::make_unique<TroubledLog>(real, script); }});
    cluster.start(0);
    cluster.start(1);
    for (Timestamp time = 0; time < 40; ++time) {
      cluster.produce({"in", std::string(1, static_cast<char>('a' + (time % 4))), "v", time});
      if (time % 4 == 3) cluster.settle();
    }
    injected += 6 - std::exchange(script.left, 0);
    cluster.advance(10min);
    cluster.advance_stream_time(100);
    cluster.settle();

    ASSERT_EQ(error_of(cluster, 0) + error_of(cluster, 1), "");
    const checkers::Findings findings =
        checkers::check_properties(checkers::evidence_from(cluster, plain));
    ASSERT_FALSE(findings.failure()) << findings.failure()->message;
    std::int64_t total = 0;
    for (const Record& result : records_in(cluster, "out"))
      total += default_serde<std::int64_t>().deserialize(*result.value);
    if (cluster.settings().exactly_once) {
      ASSERT_EQ(total, 40);
    } else {
      ASSERT_GE(total, 40);
    }
  }
  EXPECT_GT(injected, 25);
}

TEST(ErrorClasses, AbortableRollsEveryTaskBack) {
  expect_recovery(Trouble::abortable, exactly_once());
}
TEST(ErrorClasses, AFailedSendLosesNothingAtLeastOnce) {
  expect_recovery(Trouble::abortable, at_least_once());
}
TEST(ErrorClasses, AFencedCommitLosesNothingAtLeastOnce) {
  expect_recovery(Trouble::fenced_after_commit, at_least_once());
}
TEST(ErrorClasses, FencedMeansANewProducer) { expect_recovery(Trouble::fenced, exactly_once()); }
TEST(ErrorClasses, AFencedCommitMayHaveHappened) {
  expect_recovery(Trouble::fenced_after_commit, exactly_once());
}
TEST(ErrorClasses, ACommitWithNoAnswerIsLeftToTheLog) {
  expect_recovery(Trouble::silence, exactly_once());
}

}  // namespace
}  // namespace weir
