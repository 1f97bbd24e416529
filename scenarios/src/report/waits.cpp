#include "report/waits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace weir::report {

using faults::State;
using TaskPhase = journal::Follower::TaskPhase;

void WaitLog::note_incident(int instance, faults::Transition transition) {
  states_.erase({instance, transition.from});
  states_.emplace(instance, transition.to);
  if (transition.from != State::down) return;
  std::erase_if(states_, [&](const auto& entry) { return entry.first == instance; });
  std::erase_if(owners_, [&](const auto& entry) { return entry.second.instance == instance; });
}

void WaitLog::note_move(int instance, TaskId task, TaskPhase phase) {
  // A crash closes the tasks, though the group takes them to be running until the session ends.
  if (is(instance, State::down)) return;
  const auto owner = owners_.find(task);
  // Any other news is from a zombie.
  if (phase == TaskPhase::opened || (owner != owners_.end() && owner->second.instance == instance))
    owners_[task] = {instance, phase};
}

void WaitLog::note_held_back(int instance, TaskId task, std::optional<TaskId> by,
                             std::uint32_t moment) {
  if (!runs(task, instance)) return;
  // The previous wait ends after everything that has happened in this moment.
  if (auto last = open_.extract(task)) finish(task, std::move(last.mapped()), moment + 1);
  if (by) open_[task] = {*by, instance, cause_at(*by), {moment, application_->world().now()}, {}};
}

void WaitLog::refresh(std::uint32_t moment) {
  for (auto each = open_.begin(); each != open_.end();) {
    auto& [task, wait] = *each;
    if (!runs(task, wait.instance)) {
      finish(task, std::move(wait), moment);
      each = open_.erase(each);
      continue;
    }
    if (Cause cause = cause_at(wait.by); cause != wait.cause) {
      finish(task, wait, moment);
      wait.cause = std::move(cause);
      wait.from = {moment, application_->world().now()};
    }
    ++each;
  }
}

void WaitLog::finish(TaskId task, Wait wait, std::uint32_t moment) {
  wait.to = {moment, application_->world().now()};
  if (is_worth_reporting(wait.cause, Duration(wait.to.time - wait.from.time)))
    ended_[task].push_back(std::move(wait));
}

bool WaitLog::runs(TaskId task, int instance) const {
  const auto owner = owners_.find(task);
  return owner != owners_.end() && owner->second.instance == instance &&
         owner->second.phase == TaskPhase::started && !is(instance, State::down);
}

WaitLog::Cause WaitLog::cause_at(TaskId upstream) const {
  if (application_->brokers().down()) return {"the brokers are down", true};
  const auto owner = owners_.find(upstream);
  if (owner == owners_.end() || owner->second.phase == TaskPhase::closed)
    return {"no instance has that task"};
  const auto [instance, phase] = owner->second;
  if (is(instance, State::down)) return {fmt::format("instance {} is down", instance), true};
  if (is(instance, State::paused)) return {fmt::format("instance {} is paused", instance), true};
  if (is(instance, State::disconnected))
    return {fmt::format("instance {} is cut off from the brokers", instance), true};
  const Layout& layout = application_->layout();
  if (phase != TaskPhase::started) {
    const bool has_state = !layout.subtopology(upstream).stores.empty();
    return {
        fmt::format("instance {} is {} that task", instance, has_state ? "restoring" : "starting"),
        phase == TaskPhase::restoring};
  }
  for (const NodeId source : layout.inputs(upstream)) {
    const TopicPartition input = layout.input_partition(upstream, source);
    if (application_->brokers().is_slow(input))
      return {fmt::format("{}/{} is slow", input.topic, input.partition), true};
  }
  return {};
}

// A healthy task commits once in each interval, and the task that waits has to learn of that.
bool WaitLog::is_worth_reporting(const Cause& cause, Duration length) const {
  if (cause.words.empty()) return length / 2 > application_->settings().commit_interval;
  return cause.is_fault || length.count() > 0;
}

void WaitLog::add_to(Delay& delay, const Cause& cause, Duration length) {
  delay.length += length;
  if (!cause.words.empty() && std::ranges::count(delay.causes, cause.words) == 0)
    delay.causes.push_back(cause.words);
}

std::vector<WaitLog::Delay> WaitLog::delays(TaskId task, Instant written, Instant read) const {
  std::vector<Delay> found;
  const auto ended = ended_.find(task);
  if (ended == ended_.end()) return found;
  const auto end_of = [](const Wait& wait) { return wait.to.moment; };
  for (auto wait = std::ranges::upper_bound(ended->second, written.moment, {}, end_of);
       wait != ended->second.end() && wait->from.moment < read.moment; ++wait) {
    const Duration length(std::min(wait->to.time, read.time) -
                          std::max(wait->from.time, written.time));
    // A record can be read while its task waits only to raise stream time.
    const bool outlasted = wait->to.moment <= read.moment;
    if (!is_worth_reporting(outlasted ? wait->cause : Cause(), length)) continue;
    const auto same = std::ranges::find(found, wait->by, &Delay::by);
    add_to(same == found.end() ? found.emplace_back(Delay{wait->by}) : *same, wait->cause, length);
  }
  return found;
}

std::map<TaskId, int> WaitLog::held_back_now() const {
  std::map<TaskId, int> tasks;
  for (const auto& [task, wait] : open_) tasks[task] = wait.instance;
  return tasks;
}

WaitLog::Delay WaitLog::lasting_delay(TaskId task, Instant since) const {
  const Wait& wait = open_.at(task);
  const std::vector<Delay> earlier = delays(task, since, wait.from);
  const auto same = std::ranges::find(earlier, wait.by, &Delay::by);
  Delay delay = same == earlier.end() ? Delay{wait.by} : *same;
  add_to(delay, wait.cause,
         Duration(application_->world().now() - std::max(wait.from.time, since.time)));
  return delay;
}

std::string WaitLog::in_words(const Delay& delay) const {
  const Layout& layout = application_->layout();
  std::vector<std::string> inputs;
  for (const NodeId source : layout.inputs(delay.by))
    inputs.push_back(fmt::format("{}/{}", layout.topic_name_of(source), delay.by.partition));
  std::string text = "held back";
  if (delay.length.count() > 0) text += fmt::format(" for {} ms", delay.length.count());
  text += fmt::format(": it waits for task {}, which is behind on {}", to_string(delay.by),
                      fmt::join(inputs, " or "));
  if (!delay.causes.empty()) text += fmt::format("; {}", fmt::join(delay.causes, ", then "));
  return text;
}

std::vector<std::string> WaitLog::lines() const {
  std::vector<std::string> all;
  all.reserve(open_.size());
  for (const auto& [task, wait] : open_) {
    all.push_back(fmt::format("At the end, task {} is still {}.", to_string(task),
                              in_words(lasting_delay(task, wait.from))));
  }
  return all;
}

}  // namespace weir::report
