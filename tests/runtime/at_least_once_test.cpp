// At-least-once may repeat work, but never loses any.
#include <fmt/format.h>

#include "checkers/checkers.hpp"
#include "runtime/support.hpp"
#include "support/lone_application.hpp"

namespace weir {
namespace {

using namespace testing_support;
using Kind = faults::Kind;

// Fences the offsets but not the records, like a plain producer beside a group member's commits.
class UnfencedProducer final : public Producer {
 public:
  UnfencedProducer(Log& log, const ProducerOptions& options)
      : records_(log.make_producer({options.name})), offsets_(log.make_producer(options)) {}

  Status init() override {
    const Status status = offsets_->init();
    return status.ok() ? records_->init() : status;
  }
  TopicHandle topic(const std::string& name) override { return records_->topic(name); }
  Status send(TopicHandle topic, std::int32_t partition, const RecordView& record) override {
    return records_->send(topic, partition, record);
  }
  Status flush() override { return records_->flush(); }
  std::optional<Offset> acknowledged_end(TopicHandle topic, std::int32_t partition) override {
    return records_->acknowledged_end(topic, partition);
  }
  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    return offsets_->send_offsets(token, offsets);
  }
  Status commit() override {
    const Status status = flush();
    return status.ok() ? offsets_->commit() : status;
  }
  Status abort() override { return offsets_->abort(); }

 private:
  std::unique_ptr<Producer> records_;
  std::unique_ptr<Producer> offsets_;
};

class UnfencedLog final : public Log {
 public:
  explicit UnfencedLog(Log& real) : real_(real) {}

  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override {
    if (!options.transactional || options.name == "app-leader") return real_.make_producer(options);
    return std::make_unique<UnfencedProducer>(real_, options);
  }
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override {
    return real_.subscribe(subscription);
  }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override {
    return real_.make_consumer(name);
  }
  Admin& admin() override { return real_.admin(); }

 private:
  Log& real_;
};

struct Aftermath {
  // The key's last value in the output, and in the changelog.
  std::int64_t output = 0;
  std::int64_t stored = 0;
  std::string violation;
};

// Instance 0 is held up with the first of six records, and comes back when instance 1 has counted
// five. Then it takes the task back, and counts the last.
Aftermath count_six(const faults::Fault& fault, std::uint64_t seed,
                    topologies::LogDecorator decorate = {}) {
  LoneApplication cluster(
      {.topology = counts,
       .config = with(at_least_once(), {{"uncaught.exception.handler", "replace_thread"}}),
       .seed = seed,
       .decorate_log = std::move(decorate)});
  const auto produce = [&](int records) {
    for (; records > 0; --records) cluster.produce({"in", "a", "v", 0});
  };
  for (const int instance : {0, 1}) {
    cluster.start(instance);
    cluster.settle();
  }
  produce(1);
  if (!fault.waits()) cluster.run(static_cast<std::int64_t>(seed % 20));
  cluster.inject(0, fault);
  cluster.run(200);
  produce(4);
  cluster.settle();
  if (fault.kind == Kind::pause) cluster.resume(0);
  if (fault.kind == Kind::disconnect) cluster.reconnect(0);
  cluster.settle();
  cluster.stop(1);
  cluster.settle();
  produce(1);
  cluster.settle();

  const auto last_in = [&](const std::string& topic) {
    return default_serde<std::int64_t>().deserialize(
        records_in(cluster, topic).back().value.value());
  };
  const auto plain = [](std::optional<BytesView> bytes, const Format&) {
    return testing::PrintToString(bytes);
  };
  const auto found = checkers::check_properties(checkers::evidence_from(cluster, plain)).failure();
  return {last_in("out"), last_in("app-counts-changelog"),
          found ? fmt::format("{}: {}", found->property, found->message) : ""};
}

TEST(AtLeastOnce, AFormerOwnerLosesNoCount) {
  using enum FaultPoint;
  std::vector<faults::Fault> faults{{.kind = Kind::hang, .period = 6min}};
  for (const FaultPoint at : {now, during_commit, before_commit, after_commit}) {
    faults.push_back({.kind = Kind::pause, .at = at});
    faults.push_back({.kind = Kind::disconnect, .at = at});
  }
  for (const faults::Fault& fault : faults) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
      SCOPED_TRACE(
          fmt::format("{} at {}, seed {}", fault.type().name, static_cast<int>(fault.at), seed));
      const Aftermath counted = count_six(fault, seed);
      ASSERT_GE(counted.output, 6);
      ASSERT_EQ(counted.stored, counted.output);
      ASSERT_EQ(counted.violation, "");
    }
  }
}

TEST(AtLeastOnce, ThePropertyFailsWheneverAnUnfencedOwnerLosesACount) {
  int losses = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Aftermath counted =
        count_six({.kind = Kind::pause, .at = FaultPoint::during_commit}, seed,
                  [](Log& real) { return std::make_unique<UnfencedLog>(real); });
    if (counted.output >= 6) continue;
    ++losses;
    EXPECT_THAT(counted.violation, testing::StartsWith("at_least_once: instance 0 wrote offset"));
  }
  EXPECT_GE(losses, 30);
}

TEST(AtLeastOnce, OutputsDoNotWaitForALongCommitInterval) {
  LoneApplication cluster({.topology = counts,
                           .config = with(at_least_once(), {{"commit.interval.ms", "30000"},
                                                            {"statestore.cache.max.bytes", "0"}})});
  cluster.start(0);
  cluster.settle();
  cluster.produce({"in", "a", "v", 0});
  cluster.advance(101ms);
  EXPECT_EQ(records_in(cluster, "out").size(), 1U);
}

}  // namespace
}  // namespace weir
