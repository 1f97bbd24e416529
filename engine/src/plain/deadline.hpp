#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/time.hpp"
#include "ports/loop_environment.hpp"
#include "weir/clients.hpp"

namespace weir::plain {

// The time that one blocking call has.
class Deadline {
 public:
  Deadline(detail::LoopEnvironment& environment, Duration timeout)
      : environment_(environment),
        timeout_(std::max(timeout, Duration(0))),
        end_(after(environment.clock().steady(), timeout_)) {}

  Duration left() const {
    return Duration(std::max<Timestamp>(end_ - environment_.clock().steady(), 0));
  }
  bool passed() const { return left().count() == 0; }

  // Repeats `call` for as long as it answers `retry` and there is time. Gives its last answer.
  template <class Call>
  Status retry(Call call) {
    for (;;) {
      Status status = call();
      if (status.outcome != Outcome::retry || passed()) return status;
      back_off();
    }
  }

  // Each wait is longer than the one before, though news ends it.
  void back_off() {
    environment_.wait(std::min(backoff_, left()));
    backoff_ = std::min(backoff_ * 2, Duration(1'000));
  }

  // Throws TimedOut for `retry`, and a ClientError for any other failure. `doing` is like "commit".
  void require(const Status& status, std::string_view doing) const {
    if (status.ok()) return;
    if (status.outcome == Outcome::retry) {
      throw TimedOut(
          fmt::format("could not {} within {} ms: {}", doing, timeout_.count(), status.message));
    }
    throw ClientError(fmt::format("could not {}: {}", doing, status.message));
  }

 private:
  detail::LoopEnvironment& environment_;
  Duration timeout_;
  Timestamp end_;
  Duration backoff_{10};
};

}  // namespace weir::plain
