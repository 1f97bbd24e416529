#pragma once

#include <optional>
#include <vector>

#include "topology/graph.hpp"
#include "weir/detail/rows.hpp"

namespace weir {

// All that a task can read besides its inputs and its own stores. Given the same answers, it gives
// the same results.
class Outside {
 public:
  virtual ~Outside() = default;
  virtual Timestamp wall_clock() = 0;
  virtual std::optional<detail::StoredRow> global_row(StoreId store, BytesView key) = 0;
  // The next few rows, or none at the end.
  virtual std::vector<detail::StoredRow> global_rows(StoreId store, const detail::RowQuery& query,
                                                     detail::ScanCursor& cursor) = 0;
};

}  // namespace weir
