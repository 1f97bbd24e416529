#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "broker/offset_store.hpp"
#include "kernel/scheduler.hpp"
#include "ports/log.hpp"

namespace weir::broker {

// What a member of a group asks for.
struct Interest {
  // Each topic's number of partitions.
  std::map<std::string, std::int32_t> partitions;
  Strategy strategy = Strategy::range;
  // Assignors go by member ids, which are random.
  std::uint64_t rank = 0;
};

// A classic consumer group, as its coordinator sees it. Any change starts a rebalance, which ends
// only when every member has joined again or has been silent for its session timeout.
//
// Heartbeats are not sent one by one: a member counts as heard from until it is said to be silent.
class Group {
 public:
  Group(std::string name, kernel::Scheduler& scheduler, kernel::Process& brokers,
        kernel::Signal& changed, OffsetStore& offsets);

  // Returns the new member's id.
  std::string join(const std::string& name, Duration session_timeout, Interest interest);
  void rejoin(const std::string& member_id);
  void leave(const std::string& member_id);
  void fall_silent(const std::string& member_id);
  void hear_from(const std::string& member_id);
  void rebalance();

  bool has(const std::string& member_id) const { return members_.contains(member_id); }
  bool awaits(const std::string& member_id) const;
  bool stable() const { return state_ == State::stable; }
  std::int64_t generation() const { return generation_; }
  bool is_current(const std::string& member_id, std::int64_t generation) const {
    return has(member_id) && generation == generation_;
  }
  // Whether a member that knows only this strategy can join the present ones.
  bool admits(Strategy strategy) const;
  // As of the last generation.
  const std::vector<TopicPartition>& share_of(const std::string& member_id) const {
    return members_.at(member_id).share;
  }
  bool accepts_commit(const std::string& member_id, std::int64_t generation) const;
  GroupDescription describe() const;

  // Notified when members have something to learn.
  kernel::Signal& news() { return news_; }

 private:
  enum class State : std::uint8_t { stable, awaiting_members, awaiting_assignment };
  struct Member {
    std::string name;
    Duration session_timeout{0};
    Interest interest;
    std::vector<TopicPartition> share;
    bool joined = true;
    std::optional<Timestamp> expires_at;
  };

  void advance_rebalance();
  void assign_partitions();
  void expire_sessions();
  void announce();

  std::string name_;
  kernel::Scheduler& scheduler_;
  kernel::Signal& changed_;
  OffsetStore& offsets_;
  kernel::Signal news_;
  State state_ = State::stable;
  std::int64_t generation_ = 0;
  std::int64_t members_ever_ = 0;
  std::map<std::string, Member> members_;
  kernel::Event rebalance_;
  kernel::Event expiry_;
};

}  // namespace weir::broker
