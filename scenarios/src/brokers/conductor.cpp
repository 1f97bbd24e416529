#include "brokers/conductor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "coordination/membership.hpp"
#include "production/system.hpp"

namespace weir::brokers {
namespace {

using Reason = std::optional<std::string>;

constexpr Duration pause_between_looks{10};

Timestamp steady_now() { return production::SystemClock().steady(); }

// Far more than the sessions and transactions that one step can have to wait out.
Timestamp deadline_for_a_step(const config::Settings& settings) {
  return after(steady_now(), std::chrono::minutes(3) + 3 * settings.session_timeout);
}

}  // namespace

Conductor::Conductor(ScratchSpace& space, Fleet& fleet, Duration commit_interval)
    : space_(space),
      fleet_(fleet),
      commit_interval_(commit_interval),
      plans_(space, {space.layout().control(TopicRole::plan).topic}) {}

// A commit shows records to the next sub-topology, so it takes a round for each.
void Conductor::settle() {
  give_up_at_ = deadline_for_a_step(space_.settings());
  await([&]() -> Reason {
    if (!run_to_rest(Pace::running, Sessions::waited_out)) return std::nullopt;
    if (needs_commit()) {
      run_to_rest(Pace::committing, Sessions::waited_out);
      return "there is always more to commit; does the topology feed its own input?";
    }
    // The markers of a commit that nobody asked for, as at a handoff, may have come only now.
    if (space_.has_more_than(space_.stable_ends())) return "a transaction is still open";
    return unrest(Pace::running);
  });
  fleet_.command(Pace::held);
}

void Conductor::advance(Duration by) {
  const Timestamp until = after(fleet_.now(), by);
  const Timestamp real_ahead_by = steady_now() - fleet_.now();
  while (fleet_.now() < until) {
    give_up_at_ = deadline_for_a_step(space_.settings());
    const Timestamp now = fleet_.now();
    Timestamp next = until;
    Timestamp commit_at = never;
    if (run_to_rest(Pace::running, Sessions::left_to_run)) {
      for (const Fleet::Member* member : fleet_.live())
        next = std::min(next, std::max(member->status.next_alarm, now + 1));
      if (needs_commit() && commit_interval_.count() > 0)
        commit_at = after(now - (now % commit_interval_.count()), commit_interval_);
    } else if (sessions_end_at() > now) {
      next = std::min(next, sessions_end_at());
    }
    next = std::min(next, commit_at);
    fleet_.command(Pace::held);
    // So that the brokers' timeouts have had as long.
    while (steady_now() < next + real_ahead_by) {
      throw_if_interrupted();
      std::this_thread::sleep_for(pause_between_looks);
    }
    fleet_.set_clock(next);
    if (next == commit_at && next < until) run_to_rest(Pace::committing, Sessions::left_to_run);
  }
  fleet_.command(Pace::held);
}

void Conductor::start(int instance) {
  give_up_at_ = deadline_for_a_step(space_.settings());
  const Fleet::Member& member = fleet_.member(instance);
  if (member.live() && member.stopping) {
    fleet_.set_ends(space_.stable_ends());
    await([&]() -> Reason {
      fleet_.command(Pace::running);
      return member.live() ? Reason("an instance is still stopping") : std::nullopt;
    });
    fleet_.command(Pace::held);
  }
  fleet_.start(instance);
}

void Conductor::resume(int instance) {
  give_up_at_ = deadline_for_a_step(space_.settings());
  const Fleet::Member& member = fleet_.member(instance);
  fleet_.require(member.paused, instance, "resume");
  await([&]() -> Reason {
    if (std::ranges::count(describe_group().members, member.status.name) == 0) return std::nullopt;
    return "the session of the paused instance has not expired";
  });
  fleet_.set_clock(std::max(fleet_.now(), member.session_ends_at));
  fleet_.thaw(instance);
}

// No request asks for one, but a member that comes and goes causes it.
void Conductor::rebalance() {
  if (fleet_.live().empty()) return;
  give_up_at_ = deadline_for_a_step(space_.settings());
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

// The cluster is looked at between two answers that show no activity, so what it showed still
// holds.
bool Conductor::run_to_rest(Pace pace, Sessions sessions) {
  if (fleet_.live().empty()) return false;
  // Or one instance might read what another has committed, before its own commit.
  if (pace == Pace::committing) fleet_.command(Pace::held);
  fleet_.set_ends(space_.stable_ends());
  bool at_rest = false;
  await([&]() -> Reason {
    if (fleet_.live().empty()) return std::nullopt;
    if (sessions_end_at() > fleet_.now()) {
      if (sessions == Sessions::left_to_run) return std::nullopt;
      fleet_.set_clock(sessions_end_at());
    }
    fleet_.command(pace);
    const auto before = idle_activity();
    if (!before) return "an instance is busy";
    if (Reason reason = unrest(pace)) return reason;
    fleet_.command(pace);
    at_rest = idle_activity() == before;
    return at_rest ? std::nullopt : Reason("an instance is busy");
  });
  return at_rest;
}

Reason Conductor::unrest(Pace pace) {
  if (Reason reason = unrest_in_group()) return reason;
  const ScratchSpace::Ends stable = space_.stable_ends();
  if (Reason reason = unrest_in_plan(stable)) return reason;
  if (pace == Pace::committing) {
    if (needs_commit() || space_.has_more_than(stable)) return "a commit has not ended";
    return std::nullopt;
  }
  for (const Fleet::Member* member : fleet_.live()) {
    // With work in hand, it may be waiting for just that commit.
    if (member->status.waits && needs_commit()) continue;
    if (member->status.waits) return "a task waits for older input";
    for (const auto& [topic, partition, position] : member->status.readers) {
      if (position < stable.at({topic, partition}))
        return fmt::format("{}/{} has not been read to its end", topic, partition);
    }
  }
  return std::nullopt;
}

Reason Conductor::unrest_in_group() {
  for (const Fleet::Member* member : fleet_.live()) {
    if (member->stopping) return "an instance is still stopping";
    if (member->status.generation <= member->paused_in.value_or(0))
      return "an instance has not joined the group";
  }
  const GroupDescription group = describe_group();
  if (group.stable && group.members == live_names()) return std::nullopt;
  return "the group's members are not just the live instances";
}

Reason Conductor::unrest_in_plan(const ScratchSpace::Ends& stable) {
  plans_.catch_up(stable);
  const auto& plans = plans_.records(space_.layout().control(TopicRole::plan).topic);
  if (plans.empty()) return "the leader has made no plan";
  const shared::Plan plan = shared::decode_plan(plans.back().record.value.value_or(""));
  std::vector<std::string> planned;
  planned.reserve(plan.instances.size());
  for (const auto& [name, location] : plan.instances) planned.push_back(name);
  if (planned != live_names()) return "the plan is not for the live instances";

  std::vector<shared::TaskEpoch> running;
  for (const Fleet::Member* member : fleet_.live())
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

std::optional<std::vector<std::int64_t>> Conductor::idle_activity() const {
  const std::vector<const Fleet::Member*> live = fleet_.live();
  std::vector<std::int64_t> activity;
  activity.reserve(live.size());
  for (const Fleet::Member* member : live) {
    if (!member->status.idle) return std::nullopt;
    activity.push_back(member->status.activity);
  }
  return activity;
}

void Conductor::await(const std::function<Reason()>& waiting_for) {
  while (const Reason reason = waiting_for()) {
    throw_if_interrupted();
    if (steady_now() >= give_up_at_)
      throw ReplayFailure("liveness", "the cluster does not come to rest: " + *reason);
    std::this_thread::sleep_for(pause_between_looks);
  }
}

GroupDescription Conductor::describe_group() {
  return space_.connection().ask(
      [&] { return space_.log().admin().describe_group(space_.settings().application_id); });
}

std::vector<std::string> Conductor::live_names() const {
  const std::vector<const Fleet::Member*> live = fleet_.live();
  std::vector<std::string> names;
  names.reserve(live.size());
  for (const Fleet::Member* member : live) names.push_back(member->status.name);
  std::ranges::sort(names);
  return names;
}

bool Conductor::needs_commit() const {
  return std::ranges::any_of(
      fleet_.live(), [](const Fleet::Member* member) { return member->status.needs_commit; });
}

Timestamp Conductor::sessions_end_at() const {
  Timestamp last = 0;
  for (const auto& [instance, member] : fleet_.members())
    last = std::max(last, member.session_ends_at);
  return last;
}

}  // namespace weir::brokers
