#include "coordination/leader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "coordination/admission.hpp"

namespace weir {

Leader::Leader(const Layout& layout, const Settings& settings, const Ports& ports,
               const ControlFeed& feed, std::string instance_name)
    : layout_(layout),
      settings_(settings),
      ports_(ports),
      feed_(feed),
      instance_name_(std::move(instance_name)),
      producer_(ports.log.make_producer(
          {.name = settings.application_id + "-leader", .transactional = true})) {}

Progress Leader::step() {
  switch (state_) {
    case State::fencing_predecessor:
      return move_on(producer_->init(), State::asking_for_members, "take the lead");
    case State::asking_for_members:
      return ask_for_members();
    case State::asking_for_ends:
      return ask_for_ends();
    case State::catching_up:
      return catch_up();
    case State::planning:
      return plan();
    case State::fencing_worker:
      return fence_worker();
    case State::sending_plan:
      return move_on(producer_->send(producer_->topic(layout_.control(TopicRole::plan).topic), 0,
                                     next_plan_.view()),
                     State::committing_plan, "write the plan");
    case State::committing_plan:
      return move_on(producer_->commit(), State::planning, "write the plan");
    case State::deposed:
      break;
  }
  return Progress::idle;
}

Progress Leader::move_on(const Status& status, State next, std::string_view action) {
  if (succeeded(status, action)) {
    state_ = next;
    return Progress::worked;
  }
  if (status.outcome == Outcome::retry) return Progress::blocked;
  state_ = State::deposed;
  return Progress::worked;
}

Progress Leader::ask_for_members() {
  const auto group = ports_.log.admin().describe_group(settings_.application_id);
  if (group.ok() && !group.value.stable) return Progress::blocked;
  members_ = {group.value.members.begin(), group.value.members.end()};
  return move_on(group.status, State::asking_for_ends, "describe the consumer group");
}

// An instance reports before it joins, so these ends lie past a report from each member.
Progress Leader::ask_for_ends() {
  const std::array topics{layout_.control(TopicRole::plan), layout_.control(TopicRole::reports)};
  auto ranges = ports_.log.admin().offset_ranges(topics);
  ends_ = std::move(ranges.value);
  return move_on(ranges.status, State::catching_up, "read the control topics");
}

Progress Leader::catch_up() {
  if (!feed_.has_read(TopicRole::plan, ends_[0].end) ||
      !feed_.has_read(TopicRole::reports, ends_[1].end)) {
    return Progress::idle;
  }
  if (feed_.plan() != nullptr) plan_ = *feed_.plan();
  state_ = State::planning;
  return Progress::worked;
}

Progress Leader::plan() {
  if (planned_at_changes_ == feed_.changes()) return Progress::idle;
  if (plan_ && feed_.plan() != nullptr && feed_.plan()->version > plan_->version) {
    state_ = State::deposed;
    return Progress::worked;
  }

  const std::span<const Grant> grants = plan_ ? plan_->grants : std::span<const Grant>();
  auto refused = misfits(members_, feed_.reports(), grants, instance_name_);
  // Its plan would have the wrong tasks.
  if (refused.contains(instance_name_)) throw_other_topology(refused.at(instance_name_), settings_);

  const std::vector<LiveWorker> live = live_workers(refused);
  if (const std::optional<std::string> worker = next_to_fence(live)) {
    being_fenced_ = *worker;
    state_ = State::fencing_worker;
    return Progress::worked;
  }

  planned_at_changes_ = feed_.changes();
  Plan next{.version = next_version(), .refused = std::move(refused)};
  next.grants = assign(layout_.tasks(), live, grants, next.version);
  if (plan_ && next.grants == plan_->grants && next.refused == plan_->refused)
    return Progress::idle;
  next_plan_ = {.key = "plan", .value = encode(next), .timestamp = ports_.clock.wall()};
  plan_ = std::move(next);
  state_ = State::sending_plan;
  return Progress::worked;
}

// Taking over the worker's transactional id aborts its open transaction and bars it from another.
Progress Leader::fence_worker() {
  if (!fencer_) fencer_ = ports_.log.make_producer({.name = being_fenced_, .transactional = true});
  const Status status = fencer_->init();
  if (status.outcome != Outcome::retry) fencer_.reset();
  if (!succeeded(status, "fence a lost worker")) return Progress::blocked;
  ports_.logger.write(Severity::info, fmt::format("fenced worker {}", being_fenced_));
  fenced_.insert(being_fenced_);
  state_ = State::planning;
  return Progress::worked;
}

std::vector<LiveWorker> Leader::live_workers(
    const std::map<std::string, std::string>& refused) const {
  std::vector<LiveWorker> live;
  for (const std::string& member : members_) {
    const auto report = feed_.reports().find(member);
    if (report == feed_.reports().end() || refused.contains(member)) continue;
    for (const WorkerReport& worker : report->second.workers) {
      if (!fenced_.contains(worker.name)) live.push_back({&worker, report->second.stored});
    }
  }
  return live;
}

std::optional<std::string> Leader::next_to_fence(const std::vector<LiveWorker>& live) const {
  if (plan_) {
    for (const Grant& grant : plan_->grants) {
      const bool alive = std::ranges::any_of(
          live, [&](const LiveWorker& worker) { return worker.report->name == grant.worker; });
      if (grant.transactional && !alive && !fenced_.contains(grant.worker)) return grant.worker;
    }
    return std::nullopt;
  }
  // No plan, yet someone has tasks: the plan was lost, and with it who may commit.
  for (const auto& [instance, report] : feed_.reports()) {
    for (const WorkerReport& worker : report.workers) {
      if (worker.transactional && !worker.granted.empty() && !fenced_.contains(worker.name)) {
        return worker.name;
      }
    }
  }
  return std::nullopt;
}

std::int64_t Leader::next_version() const {
  if (plan_) return plan_->version + 1;
  std::int64_t highest = 0;
  for (const auto& [instance, report] : feed_.reports()) {
    for (const WorkerReport& worker : report.workers) {
      for (const Tenure& tenure : worker.granted) highest = std::max(highest, tenure.epoch);
    }
  }
  return highest + 1;
}

}  // namespace weir
