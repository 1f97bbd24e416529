#include "loops/loop_run.hpp"

#include <algorithm>
#include <typeinfo>

#include "loops/loop_cluster.hpp"
#include "loops/loop_schedule.hpp"
#include "process/trial.hpp"

namespace weir {
namespace {

using plain::detail::LoopTest;

constexpr char story_tag = 'y';

void set_up(const LoopTest& test, const LoopScenario& scenario, void* store,
            loops::LoopCluster& cluster) {
  for (const std::string& group : test.known_groups) {
    for (const plain::Input& input : test.inputs) {
      for (std::int32_t partition = 0; partition < scenario.partitions.at(input.topic); ++partition)
        cluster.site().broker.offsets.commit(group,
                                             std::array{CommittedOffset{{input.topic, partition}}});
    }
  }
  for (const std::string& name : scenario.instances) {
    const auto& service = *std::ranges::find(test.services, name, &LoopTest::Service::name);
    cluster.start(name,
                  [loop = service.loop, store](plain::Process& process) { loop(process, store); });
  }
}

void take(const LoopStep& step, loops::LoopCluster& cluster) {
  if (const auto* produce = std::get_if<step::Produce>(&step.action)) {
    cluster.produce(produce->records, produce->aborted);
  } else if (const auto* advance = std::get_if<step::Advance>(&step.action)) {
    cluster.advance(advance->by);
  } else {
    cluster.inject(std::get<plain::Fault>(step.action));
  }
  if (step.settle) cluster.advance({});
}

std::optional<run::Failure> run_steps(const LoopScenario& scenario, loops::LoopCluster& cluster) {
  try {
    for (const LoopStep& step : scenario.steps) take(step, cluster);
    cluster.finish();
    return std::nullopt;
  } catch (const loops::NeverRests& error) {
    return run::Failure{"liveness", "", error.what()};
  } catch (const std::exception& error) {
    return run::Failure{"exception", typeid(error).name(),
                        fmt::format("a loop throws: {}", error.what())};
  }
}

}  // namespace

LoopCoverage& LoopCoverage::operator+=(const LoopCoverage& other) {
  runs += other.runs;
  records += other.records;
  batches += other.batches;
  errors += other.errors;
  for (std::size_t kind = 0; kind < faults.size(); ++kind) faults.at(kind) += other.faults.at(kind);
  return *this;
}

std::optional<run::Failure> LoopJudge::play_once(const LoopScenario& scenario,
                                                 LoopCoverage& coverage,
                                                 kernel::Trace::Reader story, std::uint64_t& hash) {
  const std::shared_ptr<void> store = test_.make_store();
  loops::LoopCluster cluster(scenario.partitions, loop_offset_retention, scenario.seed,
                             {.story = std::move(story)});
  set_up(test_, scenario, store.get(), cluster);
  std::optional<run::Failure> failure;
  // A loop can assert too.
  const std::optional<run::Failure> asserted = assertions_.check([&] {
    failure = run_steps(scenario, cluster);
    if (!failure && test_.invariant) test_.invariant(plain::ClusterView(cluster), store.get());
  });

  const loops::LoopSite& site = cluster.site();

  coverage += {0, record_count(scenario), site.batches, std::ssize(site.errors), site.struck};
  hash = site.scheduler.trace().hash();
  return asserted ? asserted : failure;
}

std::optional<run::Failure> LoopJudge::play(const LoopScenario& scenario, bool twice,
                                            LoopCoverage& coverage, kernel::Trace::Reader story) {
  ++coverage.runs;
  std::uint64_t first = 0;
  std::optional<run::Failure> failure = play_once(scenario, coverage, std::move(story), first);
  if (failure || !twice) return failure;
  LoopCoverage ignored;
  std::uint64_t second = 0;
  if (!play_once(scenario, ignored, {}, second) && second == first) return std::nullopt;
  return run::Failure{
      "deterministic", "",
      "a second run goes differently: look for a static variable, the system's clock or "
      "a random number"};
}

LoopTrial LoopJudge::try_alone(const LoopScenario& scenario, bool twice, bool with_story) {
  const auto child =
      process::run_to_end([this] { prepare(); },
                          [&](const kernel::ToParent& parent) {
                            kernel::allow_processor_time(loop_patience);
                            kernel::Trace::Reader story;
                            if (with_story)
                              story = [&](std::string_view line) { parent.send(story_tag, line); };
                            LoopCoverage ignored;
                            process::send_failure(play(scenario, twice, ignored, story), parent);
                          });
  if (!child) return {};
  LoopTrial trial{process::failure_of(*child)};
  for (const kernel::Child::Message& message : child->messages()) {
    if (message.tag == story_tag) trial.story.push_back(message.text);
  }
  return trial;
}

}  // namespace weir
