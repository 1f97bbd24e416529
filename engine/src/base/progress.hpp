#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.hpp"
#include "weir/errors.hpp"

namespace weir::inline base {

// The result of one step of a state machine, from least progress to most.
enum class Progress : std::uint8_t {
  // Nothing to do until a record arrives, the group changes, or a deadline comes.
  idle,
  // A call answered `retry`. Step again soon.
  blocked,
  // Step again at once.
  worked,
};

// Throws if the cluster refused: there is nothing to do but stop and tell the operator.
inline void throw_if_refused(const Status& status, std::string_view action) {
  if (status.outcome == Outcome::refused) {
    throw Error("cannot " + std::string(action) + ": " + status.message);
  }
}

// For a call that can only succeed, want a retry, or be refused.
inline bool succeeded(const Status& status, std::string_view action) {
  throw_if_refused(status, action);
  return status.ok();
}

}  // namespace weir::inline base
