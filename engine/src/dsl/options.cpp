#include "weir/options.hpp"

namespace weir {

namespace {

using detail::Access;
using detail::Suppression;

template <class Field, class Value>
Suppressed with_field(Suppressed how, Field Suppression::* field, Value value) {
  Access::inner(how).*field = std::move(value);
  return how;
}

}  // namespace

Suppressed until_window_closes() {
  return Access::make<Suppressed>(Suppression{.shut_down_when_full = true});
}

Suppressed until_time_limit(Duration wait) {
  if (wait.count() < 0) throw TopologyError("suppress cannot wait for a negative time");
  return Access::make<Suppressed>(Suppression{.time_limit = wait});
}

Suppressed Suppressed::max_records(std::size_t count) const {
  return with_field(*this, &Suppression::max_records, count);
}
Suppressed Suppressed::max_bytes(std::size_t count) const {
  return with_field(*this, &Suppression::max_bytes, count);
}
Suppressed Suppressed::shut_down_when_full() const {
  return with_field(*this, &Suppression::shut_down_when_full, true);
}
Suppressed Suppressed::named(std::string name) const {
  return with_field(*this, &Suppression::name, std::move(name));
}
Suppressed Suppressed::stored_in(std::string store) const {
  return with_field(*this, &Suppression::store, std::move(store));
}

}  // namespace weir
