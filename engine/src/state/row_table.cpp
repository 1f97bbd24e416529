#include "state/row_table.hpp"

#include <algorithm>

#include "weir/errors.hpp"

namespace weir::state {
namespace {

// Roughly what these cost beyond their bytes. They are constants, so that commits and evictions
// fall alike with every standard library.
constexpr std::size_t index_bytes_per_row = 20;
constexpr std::size_t change_overhead = 96;

}  // namespace

std::size_t RowTable::bytes() const { return arena_.bytes() + (size() * index_bytes_per_row); }

TableRow* RowTable::find(const Key& key) const {
  const auto found = index_.find(key);
  return found == index_.end() ? nullptr : *found;
}

TableRow& RowTable::add(const Key& key, Value committed, std::size_t value_capacity) {
  TableRow& row = arena_.add(key.bytes, value_capacity);
  row.hash = key.hash;
  row.committed = committed.presence;
  row.may_be_on_disk = committed.presence != Presence::absent;
  row.value_size = committed.size;
  std::copy_n(committed.data, committed.size, row.bytes() + row.key_size);
  const std::scoped_lock lock(index_mutex_);
  index_.insert(&row);
  return row;
}

RowTable::Change& RowTable::change_of(TableRow& row) {
  if (row.change == TableRow::none) {
    changes_.push_back({&row});
    row.change = static_cast<std::uint32_t>(changes_.size() - 1);
    change_bytes_ += change_overhead + row.key_size + row.value_capacity;
  }
  return changes_[row.change];
}

RowTable::Value RowTable::put(TableRow& row, Version version, BytesView head,
                              std::optional<BytesView> tail) {
  Change& change = change_of(row);
  Value& value = version == Version::cached ? change.cached : change.flushed;
  if (!tail) {
    value = {value.data, 0, Presence::absent};
    return value;
  }
  const std::size_t size = head.size() + tail->size();
  if (size >= TableRow::none / 2) throw Error("a store cannot hold a value of 2 GiB or more");
  char* bytes = nullptr;
  if (version != Version::cached) {
    bytes = uncommitted_.allocate(size);
  } else if (size <= change.cached_capacity && change.cached_capacity > 0) {
    bytes = const_cast<char*>(value.data);
  } else {
    // A value that has grown once is likely to grow again.
    change.cached_capacity =
        static_cast<std::uint32_t>(change.cached_capacity == 0 ? size : size + (size / 2));
    bytes = uncommitted_.allocate(change.cached_capacity);
  }
  // `tail` may be a part of the value that it replaces.
  std::char_traits<char>::move(bytes + head.size(), tail->data(), tail->size());
  std::ranges::copy(head, bytes);
  value = {bytes, static_cast<std::uint32_t>(size), Presence::present};
  return value;
}

void RowTable::roll_back() {
  const std::scoped_lock lock(index_mutex_);
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    TableRow& row = *changes_[i].row;
    row.change = TableRow::none;
    if (row.committed != Presence::present && row.unsaved == TableRow::none) remove(row);
  }
  forget_changes();
}

void RowTable::forget_changes() {
  changes_.clear();
  uncommitted_.clear();
  change_bytes_ = 0;
}

const RowTable::Order& RowTable::in_order(bool with_new) {
  if (!with_new) return order_;
  arena_.for_each_new([this](TableRow& row) {
    order_.insert(&row);
    row.ordered = true;
  });
  return order_;
}

Presence RowTable::copy_committed(const Key& key, Bytes& value) const {
  const std::scoped_lock lock(index_mutex_);
  const TableRow* row = find(key);
  if (row == nullptr) return Presence::unknown;
  value = row->committed_value();
  return row->committed;
}

const RowTable::Order& RowTable::unsaved_in_order() {
  for (; unsaved_ordered_ < unsaved_.size(); ++unsaved_ordered_) {
    if (TableRow* row = unsaved_[unsaved_ordered_]) unsaved_order_.insert(row);
  }
  return unsaved_order_;
}

void RowTable::commit() {
  constexpr std::size_t prefetch_distance = 8;
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    if (changes_[i].cache_entry != TableRow::none)
      throw Error("a store was committed with updates in its record cache");
  }
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    if (i + prefetch_distance < changes_.size())
      __builtin_prefetch(changes_[i + prefetch_distance].row);
    apply(changes_[i]);
  }
  forget_changes();
  compact();
}

void RowTable::apply(const Change& change) {
  TableRow* row = change.row;
  row->change = TableRow::none;
  const Value value = change.flushed;
  if (value.presence == Presence::unknown) {
    if (row->committed != Presence::present && row->unsaved == TableRow::none) remove(*row);
    return;
  }
  if (value.presence == Presence::absent && !row->may_be_on_disk) return remove(*row);

  constexpr std::size_t least_waste = 256;
  if (value.size > row->value_capacity) {
    row = &move(*row, value.size + (row->committed == Presence::present ? value.size / 4 : 0));
  } else if (row->value_capacity > least_waste + (2 * std::size_t{value.size})) {
    row = &move(*row, value.size);
  }
  row->committed = value.presence;
  row->value_size = value.size;
  std::copy_n(value.data, value.size, row->bytes() + row->key_size);
  mark_unsaved(*row);
}

void RowTable::mark_unsaved(TableRow& row) {
  if (row.unsaved != TableRow::none) return;
  row.unsaved = static_cast<std::uint32_t>(unsaved_.size());
  unsaved_.push_back(&row);
}

TableRow& RowTable::move(TableRow& row, std::size_t value_capacity) {
  TableRow& moved = arena_.add(row.key(), value_capacity);
  moved.hash = row.hash;
  moved.committed = row.committed;
  moved.may_be_on_disk = row.may_be_on_disk;
  if (row.value_size <= value_capacity) {
    moved.value_size = row.value_size;
    std::ranges::copy(row.committed_value(), moved.bytes() + moved.key_size);
  }
  if (row.unsaved != TableRow::none) mark_unsaved(moved);
  remove(row);
  index_.insert(&moved);
  return moved;
}

void RowTable::remove(TableRow& row) {
  index_.erase(&row);
  if (row.ordered) order_.erase(&row);
  if (row.unsaved != TableRow::none) {
    if (row.unsaved < unsaved_ordered_) unsaved_order_.erase(&row);
    unsaved_[row.unsaved] = nullptr;
    ++unsaved_gaps_;
  }
  arena_.remove(row);
}

// Gives back what removed rows have left, once that is most of the memory.
void RowTable::compact() {
  constexpr std::size_t least_waste = 128 << 10;
  if (arena_.bytes() > (3 * arena_.live_bytes()) + least_waste)
    arena_.for_each_in_sparse_blocks([this](TableRow& row) { move(row, row.value_size); });

  constexpr std::size_t least_gaps = 64;
  if (index_.capacity() > (16 * size()) + least_gaps) index_.rehash(0);
  if (unsaved_gaps_ <= unsaved_count() + least_gaps) return;
  unsaved_ordered_ -= static_cast<std::size_t>(
      std::ranges::count(std::span(unsaved_).first(unsaved_ordered_), nullptr));
  std::erase(unsaved_, nullptr);
  unsaved_gaps_ = 0;
  for (std::size_t i = 0; i < unsaved_.size(); ++i)
    unsaved_[i]->unsaved = static_cast<std::uint32_t>(i);
}

void RowTable::save(absl::FunctionRef<void(const TableRow&)> visit) {
  unsaved_order_.clear();
  unsaved_ordered_ = unsaved_gaps_ = 0;
  for (TableRow* row : std::exchange(unsaved_, {})) {
    if (row == nullptr) continue;
    visit(*row);
    row->unsaved = TableRow::none;
    row->may_be_on_disk = true;
    if (row->committed == Presence::absent) remove(*row);
  }
}

void RowTable::remove_range(BytesView from, BytesView to) {
  if (from >= to) return;
  if (order_.empty()) {
    arena_.for_each_while([] { return true; },
                          [&](TableRow& row) {
                            if (from <= row.key() && row.key() < to) remove(row);
                          });
  } else {
    // A join erases a range at each commit that has had an expired record.
    in_order(true);
    const std::vector<TableRow*> rows(order_.lower_bound(from), order_.lower_bound(to));
    order_.erase(order_.lower_bound(from), order_.lower_bound(to));
    for (TableRow* row : rows) {
      row->ordered = false;
      remove(*row);
    }
  }
  compact();
}

void RowTable::evict(std::size_t most_bytes, std::size_t most_rows,
                     absl::FunctionRef<void(const TableRow&)> visit) {
  arena_.for_each_while([&] { return bytes() > most_bytes || size() > most_rows; },
                        [&](TableRow& row) {
                          if (bytes() <= most_bytes && size() <= most_rows) return;
                          visit(row);
                          remove(row);
                        });
  if (size() == 0) clear();
}

void RowTable::clear() {
  // A restore fills the table again and again, so the index keeps its memory until compact().
  index_.erase(index_.begin(), index_.end());
  order_.clear();
  unsaved_.clear();
  unsaved_order_.clear();
  unsaved_ordered_ = unsaved_gaps_ = 0;
  arena_.clear();
}

}  // namespace weir::state
