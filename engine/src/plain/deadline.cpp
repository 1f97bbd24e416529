#include "plain/deadline.hpp"

#include <fmt/format.h>

#include "weir/clients.hpp"

namespace weir::plain {

void Deadline::require(const Status& status, std::string_view doing) const {
  if (status.ok()) return;
  if (status.outcome == Outcome::retry) {
    throw TimedOut(
        fmt::format("could not {} within {} ms: {}", doing, timeout_.count(), status.message));
  }
  throw ClientError(fmt::format("could not {}: {}", doing, status.message));
}

}  // namespace weir::plain
