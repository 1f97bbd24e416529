#include "adapters/rocksdb/sorted_batch.hpp"

#include <boost/sort/spreadsort/string_sort.hpp>

namespace weir::rocks {

SortedBatch::SortedBatch(const WriteBatch& batch) {
  rows.reserve(batch.size());
  std::uint32_t place = 0;
  for (const Mutation& mutation : batch) {
    if (mutation.kind != Mutation::Kind::erase_range) {
      rows.push_back({mutation.key.data(), mutation.operand.data(),
                      static_cast<std::uint32_t>(mutation.key.size()),
                      static_cast<std::uint32_t>(mutation.operand.size()), place++,
                      mutation.kind == Mutation::Kind::erase});
    } else if (mutation.key < mutation.operand) {
      ranges.push_back(mutation);
      std::erase_if(rows, [&](const Row& earlier) {
        return mutation.key <= earlier.key() && earlier.key() < mutation.operand;
      });
    }
  }
  // A radix sort, since a store's keys share long prefixes.
  boost::sort::spreadsort::string_sort(
      rows.begin(), rows.end(),
      [](const Row& row, std::size_t at) { return static_cast<unsigned char>(row.key_data[at]); },
      [](const Row& row) { return std::size_t{row.key_size}; });

  std::size_t kept = 0;
  for (const Row& row : rows) {
    if (kept == 0 || rows[kept - 1].key() != row.key()) {
      rows[kept++] = row;
    } else if (row.place_in_batch > rows[kept - 1].place_in_batch) {
      rows[kept - 1] = row;
    }
  }
  rows.resize(kept);
}

}  // namespace weir::rocks
