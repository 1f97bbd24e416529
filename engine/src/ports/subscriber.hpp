// Membership of a consumer group that shares partitions, for the plain clients. It reads no
// records.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ports/log.hpp"

namespace weir::inline ports {

// Both are eager: each rebalance takes every partition from every member first.
enum class Strategy : std::uint8_t { range, roundrobin };

struct GroupSubscription {
  std::string group;
  std::string client_id;
  std::vector<std::string> topics;
  Strategy strategy = Strategy::range;
  Duration session_timeout{45'000};
  // A member that does not call next_change() for this long leaves the group.
  Duration max_poll_interval{300'000};
};

struct GroupChange {
  // `revoked` partitions are still the member's until release(). `lost` ones may be another's.
  enum class Kind : std::uint8_t { assigned, revoked, lost };

  Kind kind = Kind::assigned;
  // If `assigned`: all that the member now has, and its standing until the next change.
  std::vector<TopicPartition> partitions;
  GroupToken token;
};

// Heartbeats go on in the background. Only leave() blocks.
class Subscriber {
 public:
  virtual ~Subscriber() = default;
  // Throws Error when joining is refused for good.
  virtual std::optional<GroupChange> next_change() = 0;
  // Follows each `revoked` and `lost`. The member joins again.
  virtual void release() = 0;
  // Whether it knows that the last assignment is lost, though next_change() may not have said so.
  virtual bool is_lost() const = 0;

  // One at a time: not again until commit_answer() has given this one's.
  virtual void begin_commit(std::span<const CommittedOffset> offsets) = 0;
  // `fenced` if the group has gone on without this member. After `retry` it may have happened.
  virtual std::optional<Status> commit_answer() = 0;

  // Tells the group if it can, within a few seconds. Nothing else may be called afterwards.
  virtual void leave() = 0;
};

}  // namespace weir::inline ports
