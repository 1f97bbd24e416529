#include "base/status.hpp"

#include <array>

namespace weir::inline base {

std::string_view to_string(Outcome outcome) {
  constexpr auto names =
      std::to_array<std::string_view>({"ok", "retry", "abortable", "fenced", "refused"});
  return names.at(static_cast<std::size_t>(outcome));
}

}  // namespace weir::inline base
