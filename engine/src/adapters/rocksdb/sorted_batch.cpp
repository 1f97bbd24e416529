#include "adapters/rocksdb/sorted_batch.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <limits>
#include <utility>

namespace weir::rocks {
namespace {

constexpr std::size_t digit_bytes = 7;
constexpr std::size_t replaced = std::numeric_limits<std::size_t>::max();

// Seven bytes of the key from `depth` on, and then how many it has there, up to eight.
std::uint64_t digit_of(BytesView key, std::size_t depth) {
  key.remove_prefix(depth);
  std::array<unsigned char, digit_bytes + 1> bytes{};
  std::ranges::copy(key.substr(0, digit_bytes), bytes.begin());
  bytes.back() = static_cast<unsigned char>(std::min(key.size(), digit_bytes + 1));
  return boost::endian::load_big_u64(bytes.data());
}

bool ends_key(std::uint64_t digit) { return (digit & 0xff) <= digit_bytes; }

}  // namespace

SortedBatch::SortedBatch(const WriteBatch& batch) : batch_(batch) {
  rows_.reserve(batch.size());
  for (std::size_t place = 0; place < batch.size(); ++place) {
    const Mutation mutation = batch[place];
    if (mutation.kind != Mutation::Kind::erase_range) {
      rows_.push_back({.place = place});
    } else if (mutation.key < mutation.operand) {
      ranges_.push_back(mutation);
      std::erase_if(rows_, [&](const Row& earlier) {
        const BytesView key = batch[earlier.place].key;
        return mutation.key <= key && key < mutation.operand;
      });
    }
  }
  sort();
}

// A radix sort, since a store's keys share long prefixes.
void SortedBatch::sort() {
  std::vector<std::pair<std::span<Row>, std::size_t>> unsorted{{rows_, 0}};
  while (!unsorted.empty()) {
    const auto [rows, depth] = unsorted.back();
    unsorted.pop_back();
    sort_by_digit(rows, depth);
    for (auto first = rows.begin(); first != rows.end();) {
      const std::uint64_t digit = first->digit;
      const std::span<Row> alike(first, std::find_if(first, rows.end(), [&](const Row& row) {
                                   return row.digit != digit;
                                 }));
      first += std::ssize(alike);
      if (alike.size() == 1) continue;
      if (!ends_key(digit)) {
        unsorted.emplace_back(alike, depth + digit_bytes);
        continue;
      }
      const std::size_t last = std::ranges::max(alike, {}, &Row::place).place;
      for (Row& row : alike) row.place = row.place == last ? last : replaced;
    }
  }
  std::erase_if(rows_, [](const Row& row) { return row.place == replaced; });
}

void SortedBatch::sort_by_digit(std::span<Row> rows, std::size_t depth) const {
  for (Row& row : rows) row.digit = digit_of(batch_[row.place].key, depth);
  boost::sort::spreadsort::integer_sort(
      rows.begin(), rows.end(), [](const Row& row, unsigned bits) { return row.digit >> bits; },
      [](const Row& a, const Row& b) { return a.digit < b.digit; });
}

void SortedBatch::for_each_row(absl::FunctionRef<bool(const Mutation&)> visit) const {
  constexpr std::size_t prefetch_distance = 8;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (i + (2 * prefetch_distance) < rows_.size()) {
      batch_.prefetch(rows_[i + (2 * prefetch_distance)].place);
      const Mutation ahead = batch_[rows_[i + prefetch_distance].place];
      __builtin_prefetch(ahead.key.data());
      __builtin_prefetch(ahead.operand.data() + (ahead.operand.size() / 2));
      __builtin_prefetch(ahead.operand.data() + ahead.operand.size());
    }
    if (!visit(batch_[rows_[i].place])) return;
  }
}

}  // namespace weir::rocks
