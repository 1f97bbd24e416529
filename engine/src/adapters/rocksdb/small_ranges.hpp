// A DeleteRange slows every read until its memtable is flushed, and sweeps the whole row cache.
// That pays for a range with many rows, but not for the few windows that may expire at each commit.
#pragma once

#include <optional>

#include "ports/storage.hpp"

namespace weir::rocks {

// A batch with the same effect on `database`, which erases each small range key by key. Nothing if
// `batch` erases no range.
std::optional<WriteBatch> expand_small_ranges(const WriteBatch& batch, Database& database);

}  // namespace weir::rocks
