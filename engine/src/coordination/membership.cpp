#include "coordination/membership.hpp"

#include <utility>

#include "weir/errors.hpp"

namespace weir::coordination {

// Released versions join with the same topic and assignor, so they can share the group. That
// assignor is eager, so every member sees every rebalance.
void Membership::join(Log& log, const GroupOptions& options) {
  const std::scoped_lock lock(mutex_);
  subscriber_ = log.subscribe(
      {.group = options.group,
       .client_id = options.name,
       .topics = {options.election_topic},
       .strategy = Strategy::range,
       .session_timeout = options.session_timeout,
       .max_poll_interval = std::max<Duration>(options.session_timeout, std::chrono::minutes(5))});
  joined_ = true;
}

std::optional<GroupView> Membership::view_unless(const GroupView& known) {
  const std::scoped_lock lock(mutex_);
  follow_changes();
  return view_ == known ? std::nullopt : std::optional(view_);
}

void Membership::poll() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  try {
    if (lock) follow_changes();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): view() throws it again
  }
}

void Membership::follow_changes() {
  if (!subscriber_ || left_) return;
  while (std::optional<GroupChange> change = subscriber_->next_change()) {
    view_.leader = !change->partitions.empty();
    if (change->kind == GroupChange::Kind::assigned) {
      view_.generation = ++generation_;
      view_.member_id = std::move(change->token.member_id);
    } else {
      // Only now may the group go on to elect another leader.
      subscriber_->release();
    }
  }
}

void Membership::leave(Duration timeout) {
  // By the system clock, as ThreadSanitizer does not know the wait by the steady one. It is read
  // only if need be, since a simulation reports each reading as the user's.
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + timeout)) return;
  if (!subscriber_ || std::exchange(left_, true)) return;
  view_.leader = false;
  subscriber_->leave(timeout);
}

}  // namespace weir::coordination
