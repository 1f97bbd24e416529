#include "adapters/rocksdb/small_ranges.hpp"

#include <algorithm>
#include <iterator>

namespace weir::rocks {
namespace {

constexpr std::size_t most_keys_in_a_small_range = 1000;

// `earlier` has not reached the database yet, and may put keys in the range too.
WriteBatch erasures_for(const Mutation& range, const WriteBatch& earlier, Database& database) {
  WriteBatch erasures;
  for (const auto cursor = database.scan(range.key, range.operand); cursor->next();) {
    if (erasures.size() == most_keys_in_a_small_range) return {range};
    erasures.push_back({Mutation::Kind::erase, Bytes(cursor->key())});
  }
  for (const Mutation& write : earlier) {
    if (write.kind == Mutation::Kind::put && range.key <= write.key && write.key < range.operand)
      erasures.push_back({Mutation::Kind::erase, write.key});
  }
  return erasures;
}

}  // namespace

std::optional<WriteBatch> expand_small_ranges(const WriteBatch& batch, Database& database) {
  if (std::ranges::count(batch, Mutation::Kind::erase_range, &Mutation::kind) == 0)
    return std::nullopt;
  WriteBatch expanded;
  expanded.reserve(batch.size());
  for (const Mutation& mutation : batch) {
    if (mutation.kind == Mutation::Kind::erase_range) {
      std::ranges::move(erasures_for(mutation, expanded, database), std::back_inserter(expanded));
    } else {
      expanded.push_back(mutation);
    }
  }
  return expanded;
}

}  // namespace weir::rocks
