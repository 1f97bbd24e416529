// The part of DirectDriver that checks the properties. The checkers work from a cluster's log and
// journal, so the steps are taken again on one.
#include <fmt/format.h>

#include <algorithm>

#include "cluster/direct_driver.hpp"
#include "cluster/driver_on_cluster.hpp"

namespace weir::cluster {
namespace {

// An error that stops the instance shows in the results, and in the verdict.
void take_steps(const Story& story, detail::Driver& driver) {
  for (const DrivenTest::Entry& entry : story.entries) {
    try {
      if (const auto* produce = std::get_if<step::Produce>(&entry.action)) {
        detail::produce(driver, produce->records.front().topic, produce->records, produce->aborted);
      } else if (const auto* advance = std::get_if<step::Advance>(&entry.action)) {
        driver.advance_wall_clock(advance->by);
      } else if (const auto* time = std::get_if<step::AdvanceStreamTime>(&entry.action)) {
        driver.advance_stream_time(time->to);
      } else if (const auto* fault = std::get_if<step::Fault>(&entry.action)) {
        driver.inject(*fault);
      }
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace

std::optional<std::string> DirectDriver::violation() {
  checkers::Judge judge(print_plainly);
  judge.check_none_armed(run_.machine().journal.effect_faults);
  try {
    if (const std::exception_ptr error = unexcused_error()) std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    judge.note_stop("instance 0", cause);
  }
  if (judge.failure()) return violation_in(judge);

  const Story told = story();
  DriverOnCluster again(std::make_shared<DrivenTest>(told.seed), application_.topology,
                        application_.options, replies_.replay());
  take_steps(told, again);
  if (std::optional<std::string> found = again.violation()) return found;
  check_repeats(told, judge);
  return violation_in(judge);
}

// What the cluster's checkers compare are two repeats of this run. They agree if a function has
// kept something outside its stores that the first run has filled, such as a set of known keys.
void DirectDriver::check_repeats(const Story& story, checkers::Judge& judge) {
  const std::shared_ptr<DirectDriver> second = run_again(story);
  // A function may well fail only the first time, and then the retry has moved the clock.
  if (!second || second->now() != now()) return;
  const std::optional<std::string> topic = first_difference(*second);
  if (!topic) return;
  // With a generator in a static variable no two runs need agree, though some do by chance.
  constexpr int repeats_beyond_chance = 32;
  for (int repeat = 0; repeat < repeats_beyond_chance; ++repeat) {
    const std::shared_ptr<DirectDriver> next = run_again(story);
    if (!next || second->first_difference(*next)) return;
  }
  judge.fail(
      run_.machine().settings.exactly_once ? Property::exactly_once : Property::at_least_once,
      "output",
      fmt::format(
          "topic '{}' has other records than processing each record once more gives. Does a "
          "function keep state outside a store?",
          *topic));
}

std::shared_ptr<DirectDriver> DirectDriver::run_again(const Story& story) const {
  auto again = try_direct_driver(application_.topology, application_.options, replies_.replay());
  if (again) take_steps(story, *again);
  return again;
}

std::optional<std::string> DirectDriver::first_difference(DirectDriver& other) {
  // A static's initializer asks the system only in the first run, which shifts all later answers.
  const bool only_counts =
      run_.machine().journal.system_calls != other.run_.machine().journal.system_calls;
  for (TopicId topic = 0; topic < layout().topics().size(); ++topic) {
    direct::TopicLog::Reader own = run_.log().reader(topic);
    direct::TopicLog::Reader others = other.run_.log().reader(topic);
    for (; own.head() != nullptr && others.head() != nullptr; own.pop(), others.pop()) {
      if (!only_counts &&
          Record::copy_of(own.head()->view()) != Record::copy_of(others.head()->view()))
        break;
    }
    if (own.head() != nullptr || others.head() != nullptr) return layout().topic(topic).name;
  }
  return std::nullopt;
}

}  // namespace weir::cluster
