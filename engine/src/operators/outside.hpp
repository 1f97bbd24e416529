#pragma once

#include <optional>
#include <vector>

#include "topology/graph.hpp"
#include "weir/detail/effect_call.hpp"
#include "weir/detail/rows.hpp"

namespace weir::operators {

// All that a task can reach besides its inputs and its own stores. Given the same answers, it gives
// the same results.
class Outside {
 public:
  virtual ~Outside() = default;
  virtual Timestamp wall_clock() = 0;
  virtual std::optional<detail::StoredRow> global_row(StoreId store, BytesView key) = 0;
  // The next few rows, or none at the end.
  virtual std::vector<detail::StoredRow> global_rows(StoreId store, const detail::RowQuery& query,
                                                     detail::ScanCursor& cursor) = 0;
  virtual std::any call(const detail::EffectCall& effect) = 0;
};

// While it lives, the effects that this thread calls go to `outside`. The DSL's functions are
// passed no context that could lead them there.
class EffectScope {
 public:
  explicit EffectScope(Outside& outside);
  ~EffectScope();
  EffectScope(const EffectScope&) = delete;
  EffectScope& operator=(const EffectScope&) = delete;

 private:
  Outside* enclosing_;
};

}  // namespace weir::operators
