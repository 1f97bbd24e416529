#include "state/local_store.hpp"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "state/store_data.hpp"

namespace weir::state {
namespace {

constexpr std::size_t most_empty_ranges = 32'768;

}  // namespace

LocalStore::LocalStore(StoreData& data, Access access, const config::Sizes& sizes)
    : data_(data), access_(access), sizes_(sizes), empty_(sizes.buffer(most_empty_ranges)) {}

LocalStore::~LocalStore() {
  if (access_ == Access::write) data_.table().roll_back();
}

std::optional<BytesView> LocalStore::get(BytesView key, Bytes& scratch, Version version) {
  return data_.get(key, readable(version), scratch);
}

void LocalStore::prefetch(std::span<const BytesView> keys) { data_.prefetch(keys); }

bool LocalStore::gains_from_prefetch() const { return data_.gains_from_prefetch(); }

std::optional<BytesView> LocalStore::put(BytesView key, std::optional<BytesView> tail,
                                         BytesView head) {
  if (tail) empty_.exclude(key);
  TableRow& row = data_.row_to_write(key, tail ? head.size() + tail->size() : 0);
  std::optional<BytesView> copy = data_.table().put(row, Version::flushed, head, tail).bytes();
  if (copy) copy->remove_prefix(head.size());
  return copy;
}

void LocalStore::for_each(absl::FunctionRef<void(BytesView, BytesView)> visit) const {
  scan({}, std::nullopt, [&](BytesView key, BytesView value) {
    visit(key, value);
    return true;
  });
}

std::optional<Bytes> LocalStore::first_key(BytesView from, std::optional<BytesView> to) const {
  std::optional<Bytes> first;
  scan(from, to, [&](BytesView key, BytesView /*value*/) {
    first = key;
    return false;
  });
  return first;
}

// Merges the table's rows with the database's, and notes the long runs of tombstones between them.
// A key whose rows keep being replaced would otherwise cost more at each scan.
class LocalStore::Scan {
 public:
  Scan(const LocalStore& store, BytesView from, const ScanOptions& options, Visit visit)
      : store_(store),
        table_(store.data_.table()),
        version_(store.readable(options.version)),
        group_(options.group),
        // A scan's visitor can only add rows that the database has too.
        order_(version_ == Version::committed ? table_.unsaved_in_order()
                                              : table_.in_order(store.open_scans_ == 0)),
        visit_(visit),
        from_(from) {}

  // False once the visitor has returned false.
  bool read(BytesView from, std::optional<BytesView> to) {
    if (to && from >= *to) return true;
    disk_ = store_.data_.scan_database(from, to, version_, group_);
    next_on_disk(to);
    auto next = order_.lower_bound(from);
    for (;;) {
      const TableRow* row = next != order_.end() && (!to || (*next)->key() < *to) ? *next : nullptr;
      // They can lie in any of the gaps before the database's next row.
      tombstones_ += disk_tombstones_;
      if (row == nullptr && !disk_key_) return true;
      const int order = row == nullptr ? 1 : (disk_key_ ? row->key().compare(*disk_key_) : -1);
      const std::optional<BytesView> on_disk =
          order >= 0 ? std::optional(disk_->value()) : std::nullopt;
      if (order > 0 ? !meet(disk_key_.value_or(""), on_disk, true) : !meet(*row, on_disk))
        return false;
      if (order <= 0) ++next;
      if (order >= 0) next_on_disk(to);
    }
  }

  // The gap now has a range in it that was known already, and is to be merged with that.
  void jump() { tombstones_ = long_run; }

  void end_gap(BytesView key) {
    if (std::exchange(tombstones_, 0) >= store_.sizes_.buffer(long_run))
      store_.empty_.add(last_key_ ? *last_key_ + '\0' : from_, key);
  }

 private:
  static constexpr std::size_t long_run = 8;

  void next_on_disk(std::optional<BytesView> to) {
    disk_key_.reset();
    disk_tombstones_ = 0;
    while (disk_ && !disk_key_) {
      const bool found = disk_->next();
      disk_tombstones_ += disk_->tombstones_passed();
      if (!found) return;
      disk_key_ = store_.data_.own_key(disk_->key());
      if (const std::optional<BytesView> end = store_.data_.erased_up_to(*disk_key_)) {
        disk_key_.reset();
        disk_ = store_.data_.scan_database(*end, to, version_, group_);
      }
    }
  }

  bool meet(const TableRow& row, std::optional<BytesView> on_disk) {
    const auto value_of = [&](Version version) {
      const RowTable::Value value = table_.value_of(row, version);
      return value.presence == Presence::unknown ? on_disk : value.bytes();
    };
    const std::optional<BytesView> value = value_of(version_);
    // A range is empty only if it is so for both of a writer's versions.
    const bool in_use = value || (version_ != Version::committed &&
                                  (value_of(Version::cached) || value_of(Version::flushed)));
    return meet(row.key(), value, in_use);
  }

  bool meet(BytesView key, std::optional<BytesView> value, bool in_use) {
    if (!in_use) {
      ++tombstones_;
      return true;
    }
    end_gap(key);
    last_key_ = key;
    return !value || visit_(key, *value);
  }

  const LocalStore& store_;
  RowTable& table_;
  Version version_;
  std::optional<BytesView> group_;
  const RowTable::Order& order_;
  Visit visit_;
  BytesView from_;
  std::unique_ptr<Cursor> disk_;
  std::optional<BytesView> disk_key_;
  std::size_t disk_tombstones_ = 0;
  // The current gap begins just after this, or else at `from_`.
  std::optional<Bytes> last_key_;
  std::size_t tombstones_ = 0;
};

void LocalStore::scan(BytesView from, std::optional<BytesView> to, Visit visit,
                      const ScanOptions& options) const {
  Scan scan(*this, from, options, visit);
  ++open_scans_;
  const absl::Cleanup closed = [this] { --open_scans_; };
  Bytes after_jump;
  while (std::optional<EmptyRanges::Range> empty = empty_.first_ending_after(from)) {
    if (to && empty->from >= *to) break;
    if (!scan.read(from, empty->from)) return;
    scan.jump();
    from = after_jump = std::move(empty->to);
  }
  if (scan.read(from, to) && to) scan.end_gap(*to);
}

ByteArena& LocalStore::uncommitted_arena() { return data_.table().uncommitted_arena(); }

std::size_t LocalStore::uncommitted_bytes() const { return data_.table().uncommitted_bytes(); }

void LocalStore::commit() { data_.table().commit(); }

void LocalStore::erase_range(BytesView from, BytesView to) { data_.erase_range(from, to); }

void LocalStore::erase_all(WriteBatch& batch) { data_.erase_all(batch); }

}  // namespace weir::state
