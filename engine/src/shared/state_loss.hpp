#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "config/settings.hpp"
#include "weir/errors.hpp"

namespace weir::shared {

// Going on would give wrong results, since the cluster lacks state or has it in another form.
class WouldLoseState : public TopologyError {
 public:
  using TopologyError::TopologyError;
};

// The advice that ends a WouldLoseState message. `names` are stores or repartition topics, with
// commas between them.
inline std::string how_to_accept(std::string_view names) {
  return fmt::format(
      "Local state is kept. Undo the change, or start afresh with `weir reset`. To go on without "
      "that state, set {}={} until every task has started.",
      config::accepted_losses_property, names);
}

}  // namespace weir::shared
