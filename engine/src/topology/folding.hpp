// An aggregation that takes rows back out of a result, or merges results, is right only if its
// functions agree with each other. With these, a tool can check that they do.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/ids.hpp"
#include "weir/detail/erased.hpp"

namespace weir::inline topology {

struct Folding {
  struct Input {
    detail::Compute aggregator;
    // Null if the values have no serde.
    detail::CodecPtr value;
  };

  // Only a cogroup has several.
  std::vector<Input> inputs;
  // A grouped table has the first, and sessions have the second.
  detail::Compute subtractor;
  detail::Compute merger;
};

// How one record has changed a result. The pointers last only for the call that passes it.
struct Fold {
  TaskId task;
  BytesView row_key;
  // The row keys of the sessions that were merged into this one, in that order.
  std::vector<BytesView> merged;
  // For a session: the record's value, and its place in Folding::inputs.
  const void* value = nullptr;
  std::size_t input = 0;
  Timestamp timestamp = 0;
  // For a grouped table: the serialized values of the row's change.
  std::optional<BytesView> added;
  std::optional<BytesView> subtracted;
  const void* result = nullptr;
};

using FoldListener = std::function<void(const Fold&)>;

}  // namespace weir::inline topology
