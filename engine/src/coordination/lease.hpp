#pragma once

#include <optional>

#include "base/time.hpp"
#include "coordination/control_feed.hpp"

namespace weir::coordination {

// Bounds how long an instance that is frozen or cut off answers queries for tasks that have moved.
//
// It asks where the plan topic ends. Once the feed has read that far, the instance knows what the
// plan was when it asked, and the lease counts from then. It is kept up only while it is wanted.
class Lease {
 public:
  Lease(const Layout& layout, const Ports& ports, const ControlFeed& feed, Duration length)
      : plan_topic_(layout.control(TopicRole::plan)), ports_(ports), feed_(feed), length_(length) {}

  // These times are by the steady clock.
  void want_until(Timestamp time) { wanted_until_ = time; }
  Timestamp valid_until() const { return valid_until_; }
  Timestamp deadline() const { return !question_ && renew_at_ < wanted_until_ ? renew_at_ : never; }
  Progress step();

 private:
  struct Question {
    Timestamp asked_at = 0;
    Offset end = 0;
  };

  TopicPartition plan_topic_;
  Ports ports_;
  const ControlFeed& feed_;
  Duration length_;
  Timestamp wanted_until_ = no_timestamp;
  Timestamp valid_until_ = no_timestamp;
  Timestamp renew_at_ = 0;
  std::optional<Question> question_;
};

}  // namespace weir::coordination
