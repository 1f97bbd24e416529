#include "broker/group.hpp"

#include <algorithm>
#include <ranges>

#include "base/time.hpp"

namespace weir::broker {

Group::Group(std::string name, kernel::Scheduler& scheduler, kernel::Process& brokers,
             kernel::Signal& changed, OffsetStore& offsets)
    : name_(std::move(name)),
      scheduler_(scheduler),
      changed_(changed),
      offsets_(offsets),
      rebalance_(scheduler, &brokers, [this] { advance_rebalance(); }),
      expiry_(scheduler, &brokers, [this] { expire_sessions(); }) {}

std::string Group::join(const std::string& name, Duration session_timeout, Interest interest) {
  std::string id = fmt::format("{}-member-{}", name, ++members_ever_);
  scheduler_.trace().note("{} joins the group", id);
  rebalance();
  members_.emplace(id, Member{name, session_timeout, std::move(interest)});
  return id;
}

void Group::rejoin(const std::string& member_id) {
  members_.at(member_id).joined = true;
  rebalance_.post();
}

void Group::leave(const std::string& member_id) {
  if (members_.erase(member_id) == 0) return;
  scheduler_.trace().note("{} leaves the group", member_id);
  rebalance();
}

void Group::fall_silent(const std::string& member_id) {
  const auto member = members_.find(member_id);
  if (member == members_.end() || member->second.expires_at) return;
  member->second.expires_at = after(scheduler_.now(), member->second.session_timeout);
  expiry_.post();
}

void Group::hear_from(const std::string& member_id) {
  expire_sessions();
  const auto member = members_.find(member_id);
  if (member == members_.end()) return;
  member->second.expires_at.reset();
  expiry_.post();
}

void Group::rebalance() {
  if (state_ != State::awaiting_members) {
    state_ = State::awaiting_members;
    for (auto& [id, member] : members_) member.joined = false;
    announce();
  }
  rebalance_.post();
}

bool Group::awaits(const std::string& member_id) const {
  return state_ == State::awaiting_members && !members_.at(member_id).joined;
}

// Members may commit while a rebalance gathers them, but not once it has begun a new generation.
bool Group::accepts_commit(const std::string& member_id, std::int64_t generation) const {
  return is_current(member_id, generation) && state_ != State::awaiting_assignment;
}

bool Group::admits(Strategy strategy) const {
  return std::ranges::all_of(
      members_, [&](const auto& entry) { return entry.second.interest.strategy == strategy; });
}

GroupDescription Group::describe() const {
  GroupDescription description{.stable = stable()};
  for (const auto& [id, member] : members_) description.members.push_back(member.name);
  std::ranges::sort(description.members);
  return description;
}

void Group::advance_rebalance() {
  if (state_ == State::awaiting_assignment) {
    scheduler_.trace().note("generation {} begins, with {} members", generation_, members_.size());
    state_ = State::stable;
    announce();
  } else if (state_ == State::awaiting_members &&
             std::ranges::all_of(members_, [](const auto& entry) { return entry.second.joined; })) {
    ++generation_;
    assign_partitions();
    state_ = State::awaiting_assignment;
    rebalance_.post();
  }
}

// As Kafka's range and roundrobin assignors do. All members have the same strategy.
void Group::assign_partitions() {
  std::vector<Member*> ranked;
  ranked.reserve(members_.size());
  for (auto& [id, member] : members_) ranked.push_back(&member);
  std::ranges::stable_sort(ranked, {}, [](const Member* each) { return each->interest.rank; });
  std::map<std::string, std::int32_t> topics;
  for (Member* member : ranked) {
    member->share.clear();
    topics.insert(member->interest.partitions.begin(), member->interest.partitions.end());
  }
  std::size_t turn = 0;
  for (const auto& [topic, count] : topics) {
    const auto wants = [&name = topic](const Member* each) {
      return each->interest.partitions.contains(name);
    };
    std::int32_t next = 0;
    if (ranked.front()->interest.strategy == Strategy::range) {
      // Each topic by itself, so the first members get the odd partitions of every one.
      auto left = std::ranges::count_if(ranked, wants);
      for (Member* member : ranked | std::views::filter(wants)) {
        const auto end = next + ((count - next + left - 1) / left);
        while (next < end) member->share.push_back({topic, next++});
        --left;
      }
    } else {
      while (next < count) {
        Member* member = ranked[turn++ % ranked.size()];
        if (wants(member)) member->share.push_back({topic, next++});
      }
    }
  }
  const auto names = std::views::keys(topics);
  offsets_.set_subscribed(name_, {names.begin(), names.end()});
}

void Group::expire_sessions() {
  std::optional<Timestamp> next;
  for (auto member = members_.begin(); member != members_.end();) {
    const std::optional<Timestamp> expires_at = member->second.expires_at;
    if (expires_at && *expires_at <= scheduler_.now()) {
      scheduler_.trace().note("the session of {} expires", member->first);
      member = members_.erase(member);
      rebalance();
      continue;
    }
    if (expires_at) next = std::min(*expires_at, next.value_or(never));
    ++member;
  }
  if (next) {
    expiry_.post_at(*next, kernel::TimerKind::timeout);
  } else {
    expiry_.cancel_timer();
  }
}

void Group::announce() {
  news_.notify();
  changed_.notify();
}

}  // namespace weir::broker
