#include "brokers/blocking_steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "coordination/membership.hpp"
#include "production/system.hpp"

namespace weir::brokers {
namespace {

using Reason = std::optional<std::string>;

constexpr Duration poll_interval{10};

Timestamp steady_now() { return production::SystemClock().steady(); }

// Far more than the sessions and transactions that one step can have to wait out.
Timestamp deadline_for_a_step(const config::Settings& settings) {
  return after(steady_now(), std::chrono::minutes(3) + 3 * settings.session_timeout);
}

}  // namespace

BlockingSteps::BlockingSteps(ScratchSpace& space, InstancePool& pool, Duration commit_interval)
    : space_(space),
      pool_(pool),
      commit_interval_(commit_interval),
      plans_(space, {space.layout().control(TopicRole::plan).topic}) {}

// A commit shows records to the next sub-topology, so it takes a round for each.
void BlockingSteps::settle() {
  deadline_ = deadline_for_a_step(space_.settings());
  await([&]() -> Reason {
    if (!run_until_idle(WorkerMode::running, Sessions::waited_out)) return std::nullopt;
    if (needs_commit()) {
      run_until_idle(WorkerMode::committing, Sessions::waited_out);
      return "there is always more to commit; does the topology feed its own input?";
    }
    // The markers of a commit that nobody asked for, as at a handoff, may have come only now.
    if (space_.has_more_than(space_.stable_ends())) return "a transaction is still open";
    return why_busy(WorkerMode::running);
  });
  pool_.command(WorkerMode::held);
}

void BlockingSteps::advance(Duration by) {
  const Timestamp until = after(pool_.now(), by);
  const Timestamp real_ahead_by = steady_now() - pool_.now();
  while (pool_.now() < until) {
    deadline_ = deadline_for_a_step(space_.settings());
    const Timestamp now = pool_.now();
    Timestamp next = until;
    Timestamp commit_at = never;
    if (run_until_idle(WorkerMode::running, Sessions::left_to_run)) {
      for (const InstancePool::Member* member : pool_.live())
        next = std::min(next, std::max(member->status.next_alarm, now + 1));
      if (needs_commit() && commit_interval_.count() > 0)
        commit_at = after(now - (now % commit_interval_.count()), commit_interval_);
    } else if (sessions_end_at() > now) {
      next = std::min(next, sessions_end_at());
    }
    next = std::min(next, commit_at);
    pool_.command(WorkerMode::held);
    // Real time must pass too, so that the brokers' timeouts run as long as the scenario says.
    while (steady_now() < next + real_ahead_by) {
      throw_if_interrupted();
      std::this_thread::sleep_for(poll_interval);
    }
    pool_.set_clock(next);
    if (next == commit_at && next < until)
      run_until_idle(WorkerMode::committing, Sessions::left_to_run);
  }
  pool_.command(WorkerMode::held);
}

void BlockingSteps::start(const faults::Fault& fault) {
  deadline_ = deadline_for_a_step(space_.settings());
  const InstancePool::Member& member = pool_.member(fault.instance);
  if (member.live() && member.stopping) {
    pool_.set_ends(space_.stable_ends());
    await([&]() -> Reason {
      pool_.command(WorkerMode::running);
      return member.live() ? Reason("an instance is still stopping") : std::nullopt;
    });
    pool_.command(WorkerMode::held);
  }
  pool_.require_fit(fault);
  pool_.start(fault.instance);
}

void BlockingSteps::resume(const faults::Fault& fault) {
  deadline_ = deadline_for_a_step(space_.settings());
  const InstancePool::Member& member = pool_.member(fault.instance);
  pool_.require_fit(fault);
  await([&]() -> Reason {
    if (std::ranges::count(describe_group().members, member.status.name) == 0) return std::nullopt;
    return "the session of the paused instance has not expired";
  });
  pool_.set_clock(std::max(pool_.now(), member.session_ends_at));
  pool_.thaw(fault.instance);
}

// Kafka has no request for a rebalance, but a member that joins and leaves causes one.
void BlockingSteps::rebalance() {
  if (pool_.live().empty()) return;
  deadline_ = deadline_for_a_step(space_.settings());
  coordination::Membership visitor;
  visitor.join(space_.log(), {.group = space_.settings().application_id,
                              .name = "weir-replay",
                              .election_topic = space_.layout().control(TopicRole::plan).topic,
                              .session_timeout = space_.settings().session_timeout});
  await([&]() -> Reason {
    return visitor.view().generation > 0 ? std::nullopt : Reason("the group does not rebalance");
  });
  visitor.leave(space_.settings().session_timeout);
}

// The cluster is inspected between two statuses that show no activity, so what it showed still
// holds.
bool BlockingSteps::run_until_idle(WorkerMode mode, Sessions sessions) {
  if (pool_.live().empty()) return false;
  // Otherwise an instance might read what another has committed, before its own commit.
  if (mode == WorkerMode::committing) pool_.command(WorkerMode::held);
  pool_.set_ends(space_.stable_ends());
  bool is_idle = false;
  await([&]() -> Reason {
    if (pool_.live().empty()) return std::nullopt;
    if (sessions_end_at() > pool_.now()) {
      if (sessions == Sessions::left_to_run) return std::nullopt;
      pool_.set_clock(sessions_end_at());
    }
    pool_.command(mode);
    const auto before = idle_activity();
    if (!before) return "an instance is busy";
    if (Reason reason = why_busy(mode)) return reason;
    pool_.command(mode);
    is_idle = idle_activity() == before;
    return is_idle ? std::nullopt : Reason("an instance is busy");
  });
  return is_idle;
}

Reason BlockingSteps::why_busy(WorkerMode mode) {
  if (Reason reason = why_group_is_busy()) return reason;
  const ScratchSpace::Ends stable = space_.stable_ends();
  if (Reason reason = why_plan_is_busy(stable)) return reason;
  if (mode == WorkerMode::committing) {
    if (needs_commit() || space_.has_more_than(stable)) return "a commit has not ended";
    return std::nullopt;
  }
  for (const InstancePool::Member* member : pool_.live()) {
    // While there is uncommitted work, the task may be waiting for just that commit.
    if (member->status.waits && needs_commit()) continue;
    if (member->status.waits) return "a task waits for older input";
    for (const auto& [partition, position] : member->status.readers) {
      if (position < stable.at(partition))
        return fmt::format("{}/{} has not been read to its end", partition.topic,
                           partition.partition);
    }
  }
  return std::nullopt;
}

Reason BlockingSteps::why_group_is_busy() {
  for (const InstancePool::Member* member : pool_.live()) {
    if (member->stopping) return "an instance is still stopping";
    if (member->status.generation <= member->paused_in.value_or(0))
      return "an instance has not joined the group";
  }
  const GroupDescription group = describe_group();
  if (group.stable && group.members == live_names()) return std::nullopt;
  return "the group's members are not just the live instances";
}

Reason BlockingSteps::why_plan_is_busy(const ScratchSpace::Ends& stable) {
  plans_.catch_up(stable);
  const auto& plans = plans_.records(space_.layout().control(TopicRole::plan).topic);
  if (plans.empty()) return "the leader has made no plan";
  const shared::Plan plan = shared::decode_plan(plans.back().record.value.value_or(""));
  if (!std::ranges::equal(std::views::keys(plan.instances), live_names()))
    return "the plan is not for the live instances";

  std::vector<shared::TaskEpoch> running;
  for (const InstancePool::Member* member : pool_.live())
    std::ranges::copy(member->status.running, std::back_inserter(running));
  std::ranges::sort(running);
  const auto moves = [](const shared::Grant& grant) {
    return grant.revoked || !grant.successor.empty();
  };
  if (std::ranges::any_of(plan.grants, moves)) return "a task is still moving";
  if (running.size() != space_.layout().tasks().size() ||
      !std::ranges::equal(running, plan.grants, {}, {}, &shared::Grant::task_epoch))
    return "not every task runs on its owner";
  return std::nullopt;
}

std::optional<std::vector<std::int64_t>> BlockingSteps::idle_activity() const {
  const std::vector<const InstancePool::Member*> live = pool_.live();
  std::vector<std::int64_t> activity;
  activity.reserve(live.size());
  for (const InstancePool::Member* member : live) {
    if (!member->status.idle) return std::nullopt;
    activity.push_back(member->status.activity);
  }
  return activity;
}

void BlockingSteps::await(const std::function<Reason()>& waiting_for) {
  while (const Reason reason = waiting_for()) {
    throw_if_interrupted();
    if (steady_now() >= deadline_)
      pool_.fail("liveness", "the cluster does not come to rest: " + *reason);
    std::this_thread::sleep_for(poll_interval);
  }
}

GroupDescription BlockingSteps::describe_group() {
  return space_.connection().fetch(
      [&] { return space_.log().admin().describe_group(space_.settings().application_id); });
}

std::vector<std::string> BlockingSteps::live_names() const {
  const std::vector<const InstancePool::Member*> live = pool_.live();
  std::vector<std::string> names;
  names.reserve(live.size());
  for (const InstancePool::Member* member : live) names.push_back(member->status.name);
  std::ranges::sort(names);
  return names;
}

bool BlockingSteps::needs_commit() const {
  return std::ranges::any_of(
      pool_.live(), [](const InstancePool::Member* member) { return member->status.needs_commit; });
}

Timestamp BlockingSteps::sessions_end_at() const {
  Timestamp last = 0;
  for (const auto& [instance, member] : pool_.members())
    last = std::max(last, member.session_ends_at);
  return last;
}

}  // namespace weir::brokers
