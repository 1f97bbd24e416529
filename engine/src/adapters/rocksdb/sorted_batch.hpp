#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "ports/storage.hpp"

namespace weir::rocks {

// A batch in the order in which RocksDB takes it fastest, with the same effect. It refers to the
// batch's bytes.
class SortedBatch {
 public:
  explicit SortedBatch(const WriteBatch& batch);

  // To be applied first. None is empty.
  const std::vector<Mutation>& ranges() const { return ranges_; }
  bool has_rows() const { return !rows_.empty(); }
  // Each key's last mutation, in key order, until `visit` returns false.
  void for_each_row(absl::FunctionRef<bool(const Mutation&)> visit) const;

 private:
  struct Row {
    // A part of its key, so that comparisons need not look that up.
    std::uint64_t digit = 0;
    std::size_t place = 0;
  };

  void sort();
  void sort_by_digit(std::span<Row> rows, std::size_t depth) const;

  const WriteBatch& batch_;
  std::vector<Mutation> ranges_;
  std::vector<Row> rows_;
};

}  // namespace weir::rocks
