// Each checker must be able to fail. These take a correct run and falsify one piece of its
// evidence, as the named engine bug would.
#include "checkers/checkers.hpp"

#include <gmock/gmock.h>

#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Kind = journal::TaskEvent::Kind;

class Checkers : public Test {
 protected:
  // Window [0, 10) of "a" is counted, closed by 15 and released; the record at 2 is then late.
  void run(const Config& config, const TopologyFactory& topology = final_counts) {
    cluster_.emplace(LoneApplication::Options{.topology = topology, .config = config});
    cluster_->start(0);
    for (const auto& [key, time] : {std::pair{"a", 1}, {"b", 15}, {"a", 2}}) {
      cluster_->produce({"in", key, "v", time});
      cluster_->settle();
    }
    journal_ = cluster_->journal();
    ASSERT_EQ(verdict([](const checkers::Evidence& evidence, checkers::Findings& findings) {
                if (const auto found = checkers::check_properties(evidence).failure())
                  findings.fail(*found);
              }),
              "held");
  }
  void SetUp() override { run(exactly_once()); }

  std::string verdict(
      const std::function<void(const checkers::Evidence&, checkers::Findings&)>& check) {
    const auto plain = [](std::optional<BytesView> bytes, const Format&) {
      return PrintToString(bytes);
    };
    checkers::Evidence real = checkers::evidence_from(*cluster_, plain);
    const checkers::Evidence evidence{
        real.layout,  real.topology, real.brokers, journal_,   real.settings,        real.any_live,
        real.running, real.globals,  real.idling,  real.print, real.store_registries};
    checkers::Findings findings;
    check(evidence, findings);
    if (const auto& violation = findings.failure())
      return violation->property + ": " + violation->message;
    return findings.warnings().empty() ? "held" : "warning";
  }

  journal::TaskEvent& first(Kind kind, std::optional<std::int64_t> number = {}) {
    for (journal::Attempt& attempt : journal_.attempts) {
      for (journal::TaskEvent& event : attempt.events) {
        if (event.kind == kind && event.number == number.value_or(event.number)) return event;
      }
    }
    throw std::logic_error("the run has no such event");
  }

  journal::Attempt& attempt_with_output() {
    return *std::ranges::find_if(journal_.attempts,
                                 [](const journal::Attempt& a) { return a.outputs.sent > 0; });
  }

  void append(const std::string& topic, Record record, broker::WriteTag tag = 0) {
    cluster_->brokers()
        .topics.find(TopicPartition{topic, 0})
        ->append(std::move(record), nullptr, tag);
  }

  static Record stray_window_row() {
    return {windowed_serde(default_serde<std::string>(), 10ms).serialize({"b", {10, 20}}) +
                std::string(4, '\0'),
            default_serde<std::int64_t>().serialize(2), 15};
  }

  std::optional<LoneApplication> cluster_;
  journal::Journal journal_;
};

TEST_F(Checkers, ExactlyOnceSeesAnInputReadTwiceOrNever) {
  first(Kind::consumed, 1).number = 0;
  EXPECT_THAT(verdict(checkers::check_exactly_once),
              HasSubstr("offset 0 of topic 'in', partition 0, was consumed twice"));
  first(Kind::consumed, 0).discarded = true;
  first(Kind::consumed, 0).number = 7;
  EXPECT_THAT(verdict(checkers::check_exactly_once),
              HasSubstr("offset 1 of topic 'in', partition 0, was skipped"));
}

TEST_F(Checkers, ExactlyOnceSeesAZombiesOutput) {
  append("out", records_in(*cluster_, "out").front(), 99);
  EXPECT_THAT(verdict(checkers::check_exactly_once), HasSubstr("no committed work accounts for"));
}

TEST_F(Checkers, ExactlyOnceSeesAMissingOutput) {
  std::uint64_t written = 0;
  broker::Partition unseen({"out", 0}, written);
  cluster_->brokers().topics.find(unseen.name())->truncate(0, unseen);
  EXPECT_THAT(verdict(checkers::check_exactly_once), HasSubstr("topic 'out', partition 0, lacks"));
}

TEST_F(Checkers, ExactlyOnceAndRestoreSeeAWrongChangelog) {
  append("app-windows-changelog", stray_window_row());
  EXPECT_THAT(verdict(checkers::check_exactly_once),
              StartsWith("exactly_once: store 'windows' has"));
  EXPECT_THAT(verdict(checkers::check_restore), StartsWith("restore: store 'windows' has"));
}

TEST_F(Checkers, AtLeastOnceSeesWritesAheadOfTheirOutputs) {
  run(at_least_once());
  journal::Attempt& attempt = attempt_with_output();
  attempt.outputs.landed = 0;
  EXPECT_THAT(verdict(checkers::check_at_least_once),
              HasSubstr("got offsets into the log, but only 0 of the 1 outputs"));
  attempt.transaction = nullptr;
  EXPECT_THAT(verdict(checkers::check_at_least_once),
              HasSubstr("got changelog records into the log"));
}

TEST_F(Checkers, AtLeastOnceSeesASkippedInput) {
  run(at_least_once());
  first(Kind::consumed, 1).discarded = true;
  EXPECT_THAT(verdict(checkers::check_at_least_once),
              HasSubstr("offset 1 of topic 'in', partition 0, was never consumed"));
}

TEST_F(Checkers, GraceSeesADropFromAnOpenWindow) {
  first(Kind::record_reached, 15).number = 14;
  EXPECT_THAT(verdict(checkers::check_grace),
              HasSubstr("timestamp 2 was dropped, though its window was open"));
}

TEST_F(Checkers, GraceSeesAClosedWindowReopen) {
  journal::TaskEvent& late = first(Kind::dropped);
  late = first(Kind::stored);
  EXPECT_THAT(verdict(checkers::check_grace),
              HasSubstr("timestamp 2 was accepted, though its window had closed"));
  late.discarded = true;
  EXPECT_THAT(verdict(checkers::check_grace), HasSubstr("neither aggregated nor counted"));
}

TEST_F(Checkers, GraceJudgesSessionsToo) {
  const auto sessions = [] {
    StreamsBuilder builder;
    builder.stream<std::string, std::string>("in")
        .group_by_key()
        .windowed_by(session(12ms))
        .count();
    return builder.build();
  };
  run(exactly_once(), sessions);
  journal::TaskEvent& closer = first(Kind::record_reached, 15);

  closer.number = 14;
  EXPECT_THAT(verdict(checkers::check_grace),
              HasSubstr("timestamp 2 was dropped, though all its windows were open"));
  closer.number = 15;
  first(Kind::dropped) = first(Kind::stored);
  EXPECT_THAT(verdict(checkers::check_grace), HasSubstr("changed a window that had closed"));
}

TEST_F(Checkers, GraceSeesTimeRunAheadOfAnAdvance) {
  cluster_->advance_stream_time(40);
  cluster_->settle();
  journal_ = cluster_->journal();
  EXPECT_EQ(verdict(checkers::check_advances_not_early), "held");
  first(Kind::advance_requested).number = 39;
  EXPECT_THAT(verdict(checkers::check_advances_not_early),
              HasSubstr("advanced to 40 before all of its inputs had"));
}

TEST_F(Checkers, GraceSeesOnePartitionsBacklogOvertakeAnothers) {
  const auto rekeyed = [] {
    StreamsBuilder builder;
    builder.stream<std::string, std::string>("in")
        .group_by([](const std::string& value) { return value; })
        .windowed_by(tumbling(10ms))
        .count("windows");
    return builder.build();
  };
  cluster_.emplace(LoneApplication::Options{rekeyed, exactly_once(), {{"in", 2}}});
  cluster_->start(0);
  for (const auto& [partition, time] : {std::pair{0, 15}, {1, 2}}) {
    cluster_->produce({"in", "k", "v", time, partition});
    cluster_->settle();
  }
  journal_ = cluster_->journal();
  ASSERT_EQ(journal_.committed_drops(), 1);
  // Its producer really was late.
  EXPECT_EQ(verdict(checkers::check_backlog_on_time), "held");
  journal_.inputs[1].turn = journal_.inputs[0].turn;
  EXPECT_THAT(verdict(checkers::check_backlog_on_time),
              HasSubstr("timestamp 2 was late, as stream time was 15"));
}

TEST_F(Checkers, SuppressSeesAnEarlyResult) {
  for (journal::TaskEvent& event : attempt_with_output().events) {
    if (event.kind == Kind::record_reached) event.number = 14;
  }
  EXPECT_THAT(verdict(checkers::check_suppress), HasSubstr("before the window had closed"));
}

TEST_F(Checkers, SuppressSeesASecondResult) {
  const journal::TaskEvent release = first(Kind::released);
  attempt_with_output().events.push_back(release);
  EXPECT_THAT(verdict(checkers::check_suppress), HasSubstr("a second result"));
}

TEST_F(Checkers, SuppressSeesAMissingResult) {
  std::vector<journal::TaskEvent>& events = attempt_with_output().events;
  std::erase_if(events, [](const journal::TaskEvent& h) { return h.kind == Kind::record_left; });
  EXPECT_THAT(verdict(checkers::check_suppress), HasSubstr("never sent the result"));
  first(Kind::released).discarded = true;
  EXPECT_THAT(verdict(checkers::check_suppress), HasSubstr("never sent the result"));
}

TEST_F(Checkers, AtLeastOnceSeesAPartOfACommitsChangelogRecords) {
  run(at_least_once());
  journal::Attempt& attempt = attempt_with_output();
  attempt.transaction = nullptr;
  --attempt.changelogs.landed;
  EXPECT_THAT(verdict(checkers::check_at_least_once),
              HasSubstr("got changelog records into the log, but"));
}

Topology global_join() {
  StreamsBuilder builder;
  const auto rows = builder.global_table<std::string, std::string>("rows", {}, {.store = "global"});
  builder.stream<std::string, std::string>("in")
      .left_join(rows, std::identity(),
                 [](const std::string&, const std::optional<std::string>& row) { return row; })
      .to("out");
  return builder.build();
}

TEST_F(Checkers, ExactlyOnceGoesByWhatAGlobalStoreAnswered) {
  run(exactly_once(), global_join);
  journal_.pages.front().rows = {{.value = "another answer"}};
  EXPECT_THAT(verdict(checkers::check_exactly_once), HasSubstr("another answer"));
  first(Kind::global_read).discarded = true;
  EXPECT_THAT(verdict(checkers::check_exactly_once), HasSubstr("reads a global store more often"));
}

TEST_F(Checkers, RestoreSeesAGlobalTableThatLacksARow) {
  run(exactly_once(), global_join);
  append("rows", {"k", "v", 1});
  EXPECT_THAT(verdict(checkers::check_restore), HasSubstr("not its last value in topic 'rows'"));
}

TEST_F(Checkers, LivenessSeesAMissingStandby) {
  cluster_->start(1);
  cluster_->settle();
  const auto wanting_one = [](checkers::Evidence evidence, checkers::Findings& findings) {
    evidence.settings.standby_replicas = 1;
    checkers::check_liveness(evidence, findings);
  };
  EXPECT_EQ(verdict(checkers::check_liveness), "held");
  EXPECT_THAT(verdict(wanting_one), HasSubstr("task 0_0 has 0 standbys, not 1"));
}

TEST_F(Checkers, RestoreSeesAStandbyThatLacksARow) {
  Config config = exactly_once();
  config.set("num.standby.replicas", "1");
  run(config);
  cluster_->start(1);
  cluster_->settle();
  state::LocalState nothing;
  const auto emptying_the_standby = [&](const checkers::Evidence& evidence,
                                        checkers::Findings& findings) {
    for (const shared::StoreRegistry* store_registry : evidence.store_registries) {
      const auto registered = store_registry->begin()->second.lock();
      if (registered->standby) registered->state = &nothing;
    }
    checkers::check_restore(evidence, findings);
  };
  EXPECT_EQ(verdict(checkers::check_restore), "held");
  EXPECT_THAT(verdict(emptying_the_standby), HasSubstr("a standby of store"));
}

TEST_F(Checkers, LivenessSeesLagAnOrphanedTaskAndALostAdvance) {
  journal_.advanced_to = 50;
  EXPECT_THAT(verdict(checkers::check_liveness),
              HasSubstr("advance of stream time to 50 never reached task 0_0"));
  append("in", {"a", "v", 20});
  EXPECT_THAT(verdict(checkers::check_liveness), HasSubstr("committed up to offset 3 of 4"));
  cluster_->inject(0, {});
  cluster_->start(0);
  EXPECT_THAT(verdict(checkers::check_liveness), HasSubstr("task 0_0 runs on 0 instances"));
}

}  // namespace
}  // namespace weir
