#pragma once

#include <cstdint>
#include <vector>

#include "ports/storage.hpp"

namespace weir::rocks {

// A batch in the order in which RocksDB takes it fastest, with the same effect. It refers to the
// batch's bytes.
struct SortedBatch {
  // A smaller copy of a mutation, so that neither sorting nor writing has to look that up.
  struct Row {
    BytesView key() const { return {key_data, key_size}; }
    BytesView value() const { return {value_data, value_size}; }
    bool operator<(const Row& other) const { return key() < other.key(); }

    const char* key_data = nullptr;
    const char* value_data = nullptr;
    std::uint32_t key_size = 0;
    std::uint32_t value_size = 0;
    std::uint32_t place_in_batch = 0;
    bool erases = false;
  };

  explicit SortedBatch(const WriteBatch& batch);

  // To be applied first. None is empty.
  std::vector<Mutation> ranges;
  // Each key's last mutation, in key order.
  std::vector<Row> rows;
};

}  // namespace weir::rocks
