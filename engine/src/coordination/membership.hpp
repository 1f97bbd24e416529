#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "ports/log.hpp"

namespace weir::coordination {

struct GroupOptions {
  std::string group;
  // How this member appears in Admin::describe_group.
  std::string name;
  // A topic with one partition, whose assignee is the leader. No record is read from it.
  std::string election_topic;
  Duration session_timeout{10'000};
};

struct GroupView {
  // Grows each time this member completes a rebalance; 0 until the first.
  std::int64_t generation = 0;
  // From the last completed rebalance. It changes when the member was expelled and joined again.
  std::string member_id;
  // False while this member knows of a rebalance. A frozen member may believe it for too long.
  bool leader = false;

  bool operator==(const GroupView&) const = default;
};

// An instance's place in the consumer group, which only says who is alive and who leads. Each
// rebalance waits until every member has polled. Safe from any thread.
class Membership {
 public:
  void join(Log& log, const GroupOptions& options);
  bool joined() const { return joined_; }
  // As of the last poll.
  std::int64_t generation() const { return generation_; }

  // Polls first. Throws Error when joining is refused permanently.
  GroupView view() { return view_unless({}).value_or(GroupView()); }
  // The same, but nothing if the view is still `known`.
  std::optional<GroupView> view_unless(const GroupView& known);
  // Answers the rebalances that are waiting, unless another thread is doing so.
  void poll();
  // Does nothing if another thread is stuck in a call, as in the user's log listener.
  void leave(Duration timeout);

 private:
  void follow_changes();

  std::timed_mutex mutex_;
  std::unique_ptr<Subscriber> subscriber_;
  std::atomic<bool> joined_ = false;
  std::atomic<std::int64_t> generation_ = 0;
  bool left_ = false;
  GroupView view_;
};

}  // namespace weir::coordination
