#include "weir/options.hpp"

namespace weir {

Suppressed until_window_closes() { return Suppressed({.shut_down_when_full = true}); }

Suppressed until_time_limit(Duration wait) {
  if (wait.count() < 0) throw TopologyError("suppress cannot wait for a negative time");
  return Suppressed({.time_limit = wait});
}

Suppressed Suppressed::max_records(std::size_t count) const {
  Suppressed changed = *this;
  changed.how_.max_records = count;
  return changed;
}

Suppressed Suppressed::max_bytes(std::size_t count) const {
  Suppressed changed = *this;
  changed.how_.max_bytes = count;
  return changed;
}

Suppressed Suppressed::shut_down_when_full() const {
  Suppressed changed = *this;
  changed.how_.shut_down_when_full = true;
  return changed;
}

Suppressed Suppressed::named(std::string name) const {
  Suppressed changed = *this;
  changed.how_.name = std::move(name);
  return changed;
}

Suppressed Suppressed::stored_in(std::string store) const {
  Suppressed changed = *this;
  changed.how_.store = std::move(store);
  return changed;
}

}  // namespace weir
